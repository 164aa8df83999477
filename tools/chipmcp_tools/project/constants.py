"""Works out what can be known of a module's values without running it."""

import ast
from collections import Counter
from typing import Any

import chipmcp

UNKNOWN: Any = object()


class Constants:
    def __init__(self, tree: ast.Module) -> None:
        self.bindings: Counter[str] = Counter()  # how often each name is bound, in any scope
        self._uses: Counter[str] = Counter()
        self._values: dict[str, ast.AST] = {}
        self._imported: dict[str, str] = {}  # from the library, by their name here
        for node in ast.walk(tree):
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                self._uses[name] += 1
            case ast.Name(id=name) | ast.arg(arg=name) | ast.ClassDef(name=name):
                self.bindings[name] += 1
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self.bindings[name] += 1
                self._values[name] = node
            case ast.alias():
                self.bindings[node.asname or node.name.partition(".")[0]] += 1
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                self._values[name] = value
            case ast.ImportFrom(module="chipmcp" | "chipmcp.arguments", level=0):
                self._imported |= {each.asname or each.name: each.name for each in node.names}

    def follow(self, node: ast.AST) -> ast.AST:
        """What a name stands for, if nothing else is ever bound to it, nor can change it."""
        if not isinstance(node, ast.Name) or self.bindings[node.id] != 1:
            return node
        value = self._values.get(node.id, node)
        may_change = isinstance(value, ast.List | ast.Dict) and self._uses[node.id] > 1
        return node if may_change else value

    def value(self, node: ast.AST) -> Any:
        try:
            return ast.literal_eval(self.follow(node))  # pyright: ignore[reportArgumentType]
        except (ValueError, TypeError):
            return UNKNOWN

    def from_library(self, node: ast.AST) -> Any:
        """What `Int` or `chipmcp.Int` is, or None."""
        match node:
            case ast.Attribute(value=ast.Name(id="chipmcp"), attr=name):
                return getattr(chipmcp, name, None)
            case ast.Name(id=name) if name in self._imported and self.bindings[name] == 1:
                return getattr(chipmcp, self._imported[name], None)
        return None
