"""Moves the two packages of overlays to short paths.

Each overlay that has ever been loaded leaves its dotted name and its file's path in the heap.
"""

import ast

from chipmcp_tools.linker.modules import Module

SHORT = {"chipmcp.overlays": "_c", "firmware.overlays": "_f"}


def shorten_paths(program: list[Module]) -> None:
    for module in program:
        _Imports().visit(module.tree)
        for package, short in SHORT.items():
            module.path = module.path.replace(package.replace(".", "/") + "/", short + "/")


class _Imports(ast.NodeTransformer):
    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        moved = {alias: SHORT.get(f"{node.module}.{alias.name}") for alias in node.names}
        statements: list[ast.stmt] = [
            ast.Import([ast.alias(short, alias.asname or alias.name)])
            for alias, short in moved.items()
            if short
        ]
        node.names = [alias for alias, short in moved.items() if not short]
        node.module = SHORT.get(node.module or "", node.module)
        return statements + [node] * bool(node.names)
