"""Makes the library smaller for a release, by joining the modules that always stay loaded.

Each module costs heap for its tables and for the names that it imports. Joined, they share one
namespace, and each of their names in `sys.modules` leads to it, so imports work as before.
"""

import ast
from importlib.util import resolve_name
from pathlib import Path

from chipmcp_tools import bytecode

ROOTS = ("", ".dispatcher", ".calls", ".context", ".sessions")
HTTP_ROOTS = (".http", ".http.delivery", ".http.pages")


def link_library(library: Path, http: bool) -> dict[str, bytes]:
    """Like bytecode.compile_package, without line numbers, and with the resident modules joined."""
    linker = _Linker(library)
    for root in ROOTS + HTTP_ROOTS * http:
        linker.include(library.name + root)
    linker.aliases |= {"http"} if http else set()
    files = bytecode.compile_package(library, lines=False)
    for module in linker.modules:
        del files[linker.path(module).relative_to(library.parent).with_suffix(".mpy").as_posix()]
    joined = bytecode.compile_source(linker.source().encode(), library.name, lines=False)
    return files | {f"{library.name}/__init__.mpy": joined}


class _Linker:
    def __init__(self, library: Path) -> None:
        self.library = library
        self.modules: list[str] = []
        self.body: list[ast.stmt] = []
        self.owners: dict[str, str] = {}
        self.aliases = {"calls"}  # modules that are also used by name

    def path(self, module: str) -> Path:
        base = self.library.parent.joinpath(*module.split("."))
        return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")

    def include(self, module: str) -> None:
        if module in self.modules:
            return
        self.modules.append(module)
        path = self.path(module)
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                node.module = resolve_name("." * node.level + (node.module or ""), package)
                node.level = 0
                if node.module == self.library.name:
                    self.aliases |= {alias.name for alias in node.names} - {"overlays"}
        for statement in tree.body:
            if isinstance(statement, ast.ImportFrom) and self._follow(statement):
                continue
            if not _is_spare(statement):
                self._claim_names(statement, module)
                self.body.append(statement)

    def _follow(self, statement: ast.ImportFrom) -> bool:
        """Include what one of the library's own imports names. True if nothing is left of it."""
        module = statement.module or ""
        if module.startswith(self.library.name + "."):
            self.include(module)
            return True
        if module == self.library.name:
            for alias in statement.names:
                if alias.name != "overlays":
                    self.include(f"{module}.{alias.name}")
        return False

    def _claim_names(self, statement: ast.stmt, module: str) -> None:
        names = [statement.name] if isinstance(statement, _DEFINITIONS) else []
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names = [target.id for target in targets if isinstance(target, ast.Name)]
        for name in names:
            if self.owners.setdefault(name, module) != module:
                raise ValueError(f"{module} and {self.owners[name]} both define {name}")

    def source(self) -> str:
        opening = [
            "import sys",
            "TYPE_CHECKING = False",
            " = ".join([*sorted(self.aliases), "sys.modules[__name__]"]),
            *(f"sys.modules[{module!r}] = calls" for module in self.modules[1:]),
        ]
        return "\n".join(opening + [ast.unparse(statement) for statement in self.body])


_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def _is_spare(statement: ast.stmt) -> bool:
    """Whether a statement serves only the type checker, or the loading of separate modules."""
    text = ast.unparse(statement)
    return text.startswith(("TYPE_CHECKING =", "if TYPE_CHECKING:", "import_packed("))
