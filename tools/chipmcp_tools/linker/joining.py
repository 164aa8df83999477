"""Joins the library's modules that always stay loaded into the package itself.

Each module costs heap for its tables, and for the names that it imports. Joined, they share one
namespace, and whatever was imported from one of them is imported from `chipmcp`.
"""

import ast

from chipmcp_tools.linker.modules import Module, defined_by

LIBRARY = "chipmcp"
ROOTS = (".heap", "", ".dispatcher", ".calls", ".context", ".sessions", ".collector")
HTTP_ROOTS = (".http", ".http.delivery", ".http.pages")
DOCUMENTED = ("chipmcp.context", "chipmcp.http")


def join(program: list[Module], http: bool, imported: list[str]) -> list[Module]:
    """The documented modules, and those that are `imported`, can still be imported by name."""
    joiner = _Joiner(program)
    for root in ROOTS + HTTP_ROOTS * http:
        joiner.include(LIBRARY + root)
    apart = [module for module in program if module.name not in joiner.included]
    joined = Module(f"{LIBRARY}/__init__.mpy", ast.Module(joiner.body, []))
    named = sorted(joiner.included.intersection([*DOCUMENTED, *imported]))
    aliases = set(named)  # the modules that are used whole
    for module in joined, *apart:
        for node in module.imports():
            aliases |= {f"{node.module}.{alias.name}" for alias in node.names} & joiner.included
            if node.module in joiner.included:
                node.module = LIBRARY
    targets = sorted(name.rpartition(".")[2] for name in aliases)
    targets += [f"sys.modules[{name!r}]" for name in named]
    joiner.body[:0] = ast.parse(f"import sys; {' = '.join(targets)} = sys.modules[__name__]").body
    return [joined, *apart]


class _Joiner:
    def __init__(self, program: list[Module]) -> None:
        self.by_name = {module.name: module for module in program}
        self.included: set[str] = set()
        self.body: list[ast.stmt] = []
        self.owners: dict[str, str] = {}

    def include(self, module: str) -> None:
        if module in self.included:
            return
        self.included.add(module)
        for statement in self.by_name[module].tree.body:
            if isinstance(statement, ast.ImportFrom) and self._follow(statement):
                continue
            for name in defined_by(statement):
                if self.owners.setdefault(name, module) != module:
                    raise ValueError(f"{module} and {self.owners[name]} both define {name}")
            if not ast.unparse(statement).startswith("import_packed("):
                self.body.append(statement)

    def _follow(self, statement: ast.ImportFrom) -> bool:
        """Include what one of the library's own imports names. True if nothing is left of it."""
        module = statement.module or ""
        if module.startswith(LIBRARY + "."):
            self.include(module)
            return True
        if module == LIBRARY:
            for alias in statement.names:
                if alias.name != "overlays":
                    self.include(f"{module}.{alias.name}")
        return False
