"""Gives internal functions, constants and parameters short names, which all modules share.

MicroPython keeps every name that it has ever loaded, in tables that double in size. Past 1,260
names the next table is a single block of 14 KB, which a heap that is in use seldom has.

A module's definitions become `_0`, `_1` and so on, in the order of its source. A name stays as it
is if a user's code could need it, or if it has any use that cannot be traced to its definition.
"""

import ast
import builtins
from collections.abc import Iterator

from chipmcp_tools.linker.modules import Module, defined_by

Function = ast.FunctionDef | ast.AsyncFunctionDef


def shorten_names(program: list[Module]) -> None:
    fixed = set(dir(builtins)).union(*map(_fixed_names, program))
    renames = {module.name: _short_names(module, fixed) for module in program}
    for module in program:
        own, package = renames[module.name], module.name.partition(".")[0]
        for node in ast.walk(module.tree):
            if isinstance(node, ast.Attribute) and (overlay := _overlay_of(node)):
                node.attr = renames[f"{package}.overlays.{overlay}"].get(node.attr, node.attr)
            elif isinstance(node, ast.Global | ast.Nonlocal):
                node.names = [own.get(name, name) for name in node.names]
            elif isinstance(node, ast.Name):
                node.id = own.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = own.get(node.arg, node.arg)
            elif isinstance(node, Function | ast.ExceptHandler) and node.name:
                node.name = own.get(node.name, node.name)


def _short_names(module: Module, fixed: set[str]) -> dict[str, str]:
    names = [name for statement in module.tree.body for name in defined_by(statement)]
    names += [node.arg for node in ast.walk(module.tree) if isinstance(node, ast.arg)]
    numbered = enumerate(dict.fromkeys(name for name in names if name not in fixed))
    return {name: f"_{number}" for number, name in numbered}


def _overlay_of(node: ast.Attribute) -> str | None:
    """The `tasks` of `overlays.tasks.call`."""
    match node.value:
        case ast.Attribute(ast.Name("overlays"), overlay):
            return overlay


def _fixed_names(module: Module) -> Iterator[str]:
    is_overlay = ".overlays." in module.name
    for statement in module.tree.body:
        for name in defined_by(statement):
            if name.startswith("__") or not (is_overlay or name.startswith("_")):
                yield name
    for node in ast.walk(module.tree):
        match node:
            case ast.Attribute(attr=name) if not _overlay_of(node):
                yield name
            case ast.Constant(str(name)) | ast.keyword(str(name)) | ast.alias(name):
                yield name
            case ast.arguments(args=args, defaults=defaults):  # options may come by way of **
                yield from (each.arg for each in args[len(args) - len(defaults) :])
                yield from (each.arg for each in node.kwonlyargs)
            case ast.ClassDef(name, body=members):
                yield name
                yield from (name for member in members for name in defined_by(member))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if not is_overlay:
                if name == "__init__" or not name.startswith("_"):  # may be called with keywords
                    yield from (each.arg for each in ast.walk(node.args) if type(each) is ast.arg)
