"""Joins the library's modules that always stay loaded into one, `chipmcp` itself.

Each module costs heap for its tables, its constants and three names. Joined, they take 10 KB less
of the simulator's heap, and keep a board with parts below the number of names at which MicroPython
allocates 14 KB more. Nothing is renamed, and no line moves within its file: only imports change.
`chipmcp.base.tracebacks` is told where each file begins, so a traceback names the real one.
"""

import ast
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

from chipmcp_tools import bytecode, sources

LIBRARY = "chipmcp"
TABLE = "sources.txt"  # the release's file for `tracebacks`
# A built-in is otherwise found only after a search of the module's whole, large table of globals.
_BUILT_INS = (
    "from builtins import bool, bytes, dict, getattr, hasattr, int, len, list, str, tuple, type"
)
_TRACEBACKS = "chipmcp/base/tracebacks.mpy"


@dataclass
class _Source:
    name: str
    package: str
    lines: list[str]
    tree: ast.Module

    @classmethod
    def read(cls, path: str, file: Path) -> "_Source":
        text, name = file.read_text(encoding="utf-8"), bytecode.module_name(path)
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        return cls(name, package, text.splitlines(), ast.parse(text))

    def origin(self, node: ast.ImportFrom) -> str:
        return resolve_name("." * node.level + (node.module or ""), self.package)

    def replace(self, node: ast.stmt, text: str) -> None:
        blanks = [""] * ((node.end_lineno or node.lineno) - node.lineno)
        self.lines[node.lineno - 1 : node.end_lineno] = [" " * node.col_offset + text, *blanks]


def compile_joined(http: bool) -> tuple[dict[str, bytes], str]:
    """The .mpy files of the library and the firmware, by path, and the joined files' rows."""
    files = {
        path: _Source.read(path, file)
        for package in (sources.LIBRARY, sources.DEVICE / "firmware")
        for path, file in bytecode.device_sources(package).items()
    }
    by_name = {source.name: source for source in files.values()}
    joined = _resident(by_name, [LIBRARY, *([f"{LIBRARY}.http.listener"] if http else [])])
    last_lines: list[str] = []
    for source in files.values():
        _drop_type_imports(source)
        _redirect_imports(source, joined, last_lines)
    _refuse_clashes([by_name[name] for name in joined])

    whole: list[str] = []
    starts = ""
    for name in joined:
        starts += f"{len(whole)} {name}\n"
        whole += by_name[name].lines
        # Imported by name, as an app may, it is a module that only passes its names on.
        public = [each for each in _defined(by_name[name]) if not each.startswith("_")]
        by_name[name].lines = [f"from {LIBRARY} import {', '.join(public)}"]
    by_name[LIBRARY].lines = [*whole, *sorted(set(last_lines)), _BUILT_INS]
    files[_TRACEBACKS].lines.append(f"import archive; TABLE = archive.folder + {TABLE!r}")
    modules = {
        path: bytecode.compile_source("\n".join(source.lines).encode(), source.name)
        for path, source in files.items()
    }
    return modules, starts


def _resident(by_name: dict[str, _Source], roots: list[str]) -> list[str]:
    """What the roots import, each after what it needs. Packages stay apart, to page their own."""
    order: list[str] = []
    seen = set()

    def visit(name: str) -> None:
        if name in seen or name not in by_name:
            return
        seen.add(name)
        source = by_name[name]
        for node in source.tree.body:
            if isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    visit(f"{source.origin(node)}.{alias.name}")
                visit(source.origin(node))
        if source.package != name:
            order.append(name)

    for root in roots:
        visit(root)
    return order


def _drop_type_imports(source: _Source) -> None:
    """They never run, but their names would stay in the heap."""
    for node in source.tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            source.replace(node, "")
        elif isinstance(node, ast.If) and node.orelse and "micropython" in ast.unparse(node.test):
            source.lines[node.lineno - 1] = "if True:"  # so the compiler leaves out the `else`
            node.orelse = []
        elif ast.unparse(node) == "TYPE_CHECKING = False":
            source.replace(node, "")
    source.tree.body = [node for node in source.tree.body if source.lines[node.lineno - 1]]


def _redirect_imports(source: _Source, joined: list[str], last_lines: list[str]) -> None:
    """A joined file's imports of packages go last, since those import from the joined module."""
    for node in ast.walk(source.tree):
        if not isinstance(node, ast.ImportFrom) or not source.origin(node).startswith(LIBRARY):
            continue
        origin, statements = source.origin(node), []
        for alias in node.names:
            if f"{origin}.{alias.name}" in joined:
                statements.append(f"import {LIBRARY} as {alias.name}")
            elif origin not in joined:
                statement = f"from {origin} import {ast.unparse(alias)}"
                is_deferred = source.name in joined and not node.col_offset
                (last_lines if is_deferred else statements).append(statement)
            elif source.name not in joined:
                statements.append(f"from {LIBRARY} import {ast.unparse(alias)}")
        source.replace(node, "; ".join(statements))


def _defined(source: _Source) -> list[str]:
    """The names that a file defines, also under a top-level `if`."""
    names = []
    for outer in source.tree.body:
        for node in outer.body if isinstance(outer, ast.If) else [outer]:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names.append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                stored = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
                names += [each.id for each in stored if isinstance(each.ctx, ast.Store)]
            elif isinstance(node, ast.Delete):
                names = [name for name in names if name not in map(ast.unparse, node.targets)]
    return names


def _refuse_clashes(joined: list[_Source]) -> None:
    owners = {path.stem: "the package" for path in sources.LIBRARY.iterdir()}
    for source in joined:
        for name in _defined(source):
            if owners.setdefault(name, source.name) != source.name:
                raise ValueError(f"{source.name} and {owners[name]} both define {name}")
