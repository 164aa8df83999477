"""Each module's import time, the heap that it holds, and the size of its .mpy."""

from bench.report import Report
from bench.running import PROGRAMS, compiled, started
from chipmcp_tools import bytecode, sources

RUNS = 5


def import_all(files: dict[str, bytes], names: list[str]) -> dict[str, tuple[int, int]]:
    with started(files, "importer", *names, heap="1M", transport="stdio") as running:
        lines = running.process.communicate(timeout=120)[0].decode().splitlines()
        assert not running.process.returncode, running.console()
    return {name: (int(time), int(held)) for name, time, held in map(str.split, lines)}


def run(report: Report) -> None:
    files = compiled() | bytecode.compile_package(sources.DEVICE / "firmware")
    sizes = {bytecode.module_name(path): len(content) for path, content in files.items()}
    names, files = sorted(sizes), files | compiled(PROGRAMS / "importer.py")
    runs = [import_all(files | {"zone.bin": b"UTC\n"}, names) for _ in range(RUNS)]
    rows = [(f"`{name}`", *min(each[name] for each in runs), sizes[name]) for name in names]
    total = ("All", *(sum(column) for column in list(zip(*rows))[1:]))
    report.table("Modules", ("Module", "Import, µs", "Heap, bytes", ".mpy, bytes"), [*rows, total])
