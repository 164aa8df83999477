"""Compiles the user's code: app.py, their part types, and the modules that those import."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from chipmcp_tools import bytecode
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.handlers import check_driver, check_handlers
from chipmcp_tools.project.parts.types import own_types

OURS = {"chipmcp", "firmware", "boot", "main"}


def compile_app(project: Path, parts: Iterable[dict] = ()) -> dict[str, bytes]:
    """The .mpy files, by path in a release. `parts` are the config's."""
    return {
        path.removesuffix(".py") + ".mpy": bytecode.compile_source(
            _read(project, name).encode(), name
        )
        for path, name in app_sources(project, parts).items()
    }


def app_sources(project: Path, parts: Iterable[dict]) -> dict[str, str]:
    """For each source's path in a release, its path in the project."""
    sources = _drivers(project, parts)
    seen, wanted = set(OURS), ["app"]
    for name in sources.values():
        wanted += _examine(project, name)
    while wanted:
        if (module := wanted.pop()) in seen:
            continue
        seen.add(module)
        for source in _sources(project, module):
            name = source.relative_to(project).as_posix()
            if module == "archive":
                raise UserError(f"the firmware has a module named archive too. Rename your {name}.")
            sources[name] = name
            wanted += _examine(project, name)
    return sources


def _drivers(project: Path, parts: Iterable[dict]) -> dict[str, str]:
    """The project's own types take their place among the firmware's."""
    sources, folders = {}, own_types(project)
    for part in parts:
        if folder := folders.get(part["type"]):
            place = folder.relative_to(project).as_posix()
            driver = f"{place}/driver.py"
            check_driver(_parse(project, driver), driver, part["settings"])
            for source in sorted(set(folder.rglob("*.py")) - {folder / "schema.py"}):
                name = source.relative_to(folder).as_posix()
                sources[f"firmware/parts/types/{part['type']}/{name}"] = f"{place}/{name}"
    return sources


def _sources(project: Path, module: str) -> list[Path]:
    if (project / module / "__init__.py").is_file():
        return sorted((project / module).rglob("*.py"))
    return list(project.glob(f"{module}.py"))


def _read(project: Path, name: str) -> str:
    try:
        return (project / name).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{name} is not UTF-8 text. Save it again as UTF-8.") from None


def _parse(project: Path, name: str) -> ast.Module:
    try:
        return ast.parse(_read(project, name), name)
    except SyntaxError as error:
        raise UserError(f"{name}, line {error.lineno}: {error.msg}") from None


def _examine(project: Path, name: str) -> Iterator[str]:
    """Refuse a file's mistakes, and yield the modules that it imports."""
    tree = _parse(project, name)
    for statement in tree.body:
        if isinstance(statement, ast.Expr) and ast.unparse(statement).startswith("asyncio.run("):
            raise UserError(
                f"{name}, line {statement.lineno}: the firmware runs the server, so asyncio.run() "
                "would hang it. Register your tools in `def setup(server):` instead."
            )
    check_handlers(tree, name)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
