"""Refreshes package.json, the list of files for `mpremote mip install`.

Run `python -m chipmcp_tools.board.mip` after adding a file to the library.
"""

import json
import tomllib

from chipmcp_tools import bytecode, sources


def package_json() -> str:
    version = tomllib.loads((sources.DEVICE / "pyproject.toml").read_text())["project"]["version"]
    files = bytecode.device_sources(sources.LIBRARY).values()
    bases = (sources.LIBRARY.parent, sources.DEVICE)  # on the board, and in the repository
    rows = (json.dumps([path.relative_to(base).as_posix() for base in bases]) for path in files)
    urls = ",\n    ".join(rows)
    return f'{{\n  "version": "{version}",\n  "urls": [\n    {urls}\n  ]\n}}\n'


if __name__ == "__main__":
    (sources.DEVICE / "package.json").write_text(package_json())
