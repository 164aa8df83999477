"""Reads a package's modules as syntax trees, with absolute imports and nothing for pyright."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

from chipmcp_tools import bytecode


@dataclass
class Module:
    path: str  # of its .mpy file
    tree: ast.Module

    @property
    def name(self) -> str:
        return bytecode.module_name(self.path)

    def imports(self) -> list[ast.ImportFrom]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.ImportFrom)]


def read(package: Path) -> Iterator[Module]:
    for path, source in bytecode.device_sources(package).items():
        module = Module(path, _Untyped().visit(ast.parse(source.read_bytes())))
        for node in module.imports():
            written = "." * node.level + (node.module or "")
            node.module, node.level = resolve_name(written, ".".join(path.split("/")[:-1])), 0
        yield module


def defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [target.id for target in targets if isinstance(target, ast.Name)]
    return []


class _Untyped(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> ast.Assign | None:
        return None if defined_by(node) == ["TYPE_CHECKING"] else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if ast.unparse(node.test) == "TYPE_CHECKING" else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(False) if node.id == "TYPE_CHECKING" else node
