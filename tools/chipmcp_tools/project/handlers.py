"""Finds the mistakes in an app's declarations and handlers that would only show on the board.

The app is read, never run, since it may need its hardware. What its source spells out is
registered with the real library, which has the rules. What it computes is given the benefit of the
doubt.
"""

import ast
import contextlib
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from typing import Any

import chipmcp
from chipmcp import Array, Bool, Float, Int, Object, Server, Str
from chipmcp.core import raw_schema
from chipmcp.core.declaration import Argument
from chipmcp.features import uri_template
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.constants import UNKNOWN, Constants

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
DECLARATIONS = {kind.__name__: kind for kind in (Array, Bool, Float, Int, Object, Str)}
DECORATORS = ("tool", "resource", "prompt", "method")


def check_handlers(tree: ast.Module, file: str) -> None:
    checker = Checker(tree, file)
    for node in _unguarded(tree):
        checker.check(node)


def check_driver(tree: ast.Module, file: str, settings: Collection[str]) -> None:
    """A type's `connect` gets a part's settings by name."""
    constants = Constants(tree)
    if not (constants.bindings["connect"] or constants.bindings["*"]):
        raise UserError(f"{file} needs `def connect({', '.join(settings)}):`.")
    connect = constants.follow(ast.Name("connect"))
    if isinstance(connect, ast.FunctionDef) and not connect.decorator_list:
        if problem := _mismatch(connect.args, [], settings, settings):
            raise UserError(f"{file}, line {connect.lineno}: connect {problem}.")


def _unguarded(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the source, less what a `try` is ready to see fail."""
    yield node
    guarded = node.body if isinstance(node, ast.Try) and node.handlers else ()
    for child in ast.iter_child_nodes(node):
        if child not in guarded:
            yield from _unguarded(child)


class Checker:
    def __init__(self, tree: ast.Module, file: str) -> None:
        self._file = file
        self._constants = Constants(tree)
        self._servers = {"server"}  # the names that the server goes by
        for node in tree.body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == "setup":
                self._servers |= {parameter.arg for parameter in node.args.args[:1]}

    def check(self, node: ast.AST) -> None:
        if isinstance(node, ast.ImportFrom) and node.module == "chipmcp":
            with self._at(node):
                _check_import(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self._check_tool_names(node.body)
            is_wrapped = False
            for decorator in reversed(node.decorator_list):
                if self._kind(decorator):
                    with self._at(decorator):
                        raise TypeError(f'it needs a description: @{ast.unparse(decorator)}("...")')
                elif isinstance(decorator, ast.Call) and self._kind(decorator.func):
                    self._register(decorator, None if is_wrapped else node)
                else:
                    is_wrapped = True
        elif isinstance(node, ast.Call):
            self._declaration(node)
            if isinstance(node.func, ast.Call) and self._kind(node.func.func) and node.args:
                handler = self._constants.follow(node.args[0])
                is_bare = not getattr(handler, "decorator_list", None)
                is_known = isinstance(handler, Function) and is_bare
                self._register(node.func, handler if is_known else None)  # pyright: ignore

    def _check_tool_names(self, body: list[ast.stmt]) -> None:
        """Of the tools that a function registers one after the other, whatever happens."""
        lines: dict[str, int] = {}
        for node in body:
            if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                if "remove_tool" in ast.unparse(node):
                    return
            elif node.decorator_list and isinstance(call := node.decorator_list[-1], ast.Call):
                options = self._options(call)
                name = options.get("name") or node.name
                if self._kind(call.func) == "tool" and name is not UNKNOWN and None not in options:
                    if lines.setdefault(name, node.lineno) != node.lineno:
                        with self._at(node):
                            raise ValueError(f"line {lines[name]} has a tool named {name} too")

    def _kind(self, node: ast.AST) -> str | None:
        """Which of the server's decorators the node names, if any."""
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=kind):
                return kind if name in self._servers and kind in DECORATORS else None
        return None

    @contextlib.contextmanager
    def _at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # whatever the library would raise on the board
            raise UserError(f"{self._file}, line {node.lineno}: {error}.") from None

    def _options(self, call: ast.Call) -> dict[str | None, Any]:
        """`**more` has the key None."""
        return {each.arg: self._constants.value(each.value) for each in call.keywords}

    def _declaration(self, node: ast.AST) -> Any:
        """The argument that the node declares, or UNKNOWN."""
        call = self._constants.follow(node)
        if not isinstance(call, ast.Call):
            return UNKNOWN
        kind = self._constants.from_library(call.func)
        with self._at(call):
            name, bindings = ast.unparse(call.func), self._constants.bindings
            if name in DECLARATIONS and not (bindings[name] or bindings["*"]):
                raise NameError(f"{name} is not imported. Add: from chipmcp import {name}")
            if kind not in DECLARATIONS.values():
                return UNKNOWN
            texts = [self._constants.value(each) for each in call.args[:2]]
            children = [self._member(each) for each in call.args[2:]]
            return _declare(kind, texts, children, self._options(call))

    def _member(self, node: ast.AST) -> Any:
        """Something that stands where a declaration should."""
        is_class = self._constants.from_library(node) in DECLARATIONS.values()
        if is_class or self._constants.value(node) is not UNKNOWN:
            raise TypeError(
                f'{ast.unparse(node)} is no declaration, such as Int("level", "Percent"). '
                "Options go by name, as in min=0"
            )
        return self._declaration(node)

    def _register(self, call: ast.Call, handler: Function | None) -> None:
        kind, options = self._kind(call.func) or "", self._options(call)
        count = 2 if kind == "resource" else 1
        if None in options or any(isinstance(each, ast.Starred) for each in call.args[:count]):
            return
        with self._at(call):
            texts = [self._constants.value(each) for each in call.args[:count]]
            if any(self._declaration(each) is not UNKNOWN for each in call.args[:count]):
                raise TypeError("the description comes before the arguments")
            arguments = [self._member(each) for each in call.args[count:]]
            if texts[:1] == [UNKNOWN] and kind == "resource":
                return  # its URI says what the handler gets
            _try_library(kind, texts, arguments, options)
        if handler:
            with self._at(handler):
                _check_parameters(handler, kind, texts, arguments, options)


def _check_import(statement: ast.ImportFrom) -> None:
    for name in (alias.name for alias in statement.names):
        if name != "*" and not hasattr(chipmcp, name) and not find_spec(f"chipmcp.{name}"):
            raise ImportError(f"chipmcp has no {name}. It declares with: {', '.join(DECLARATIONS)}")


def _declare(kind: type[Argument], texts: list, children: list, options: dict) -> Any:
    if texts[:1] == [UNKNOWN] or options.get("name") is UNKNOWN or None in options:
        return UNKNOWN
    texts = ["" if text is UNKNOWN else text for text in texts]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{kind.__name__} takes a name, a description, then options such as min=0")
    if UNKNOWN in children:
        children = [Str("item")]
    options = {key: None if value is UNKNOWN else value for key, value in options.items()}
    try:
        argument = kind(*texts, *children, **options)
    except TypeError as error:
        raise TypeError(f"{kind.__name__} has no option {error}") from None
    _check_bounds(argument)
    return argument


def _check_bounds(argument: Argument) -> None:
    """The library takes these on trust, and would then refuse every call, or its own default."""
    name, low, high = argument.name or "an item", argument.min, argument.max
    if not all(bound is None or type(bound) in (int, float) for bound in (low, high)):
        raise TypeError(f"min and max of {name} must be numbers")
    if low is not None and high is not None and low > high:
        raise ValueError(f"min of {name} is above its max")
    if isinstance(argument.choices, str):
        raise TypeError(f"choices of {name} must be a list")
    suits = {float: (int, float), list: (list, tuple)}.get(argument.kind, (argument.kind,))
    for choice in argument.choices or ():
        if type(choice) not in suits:
            raise TypeError(f"the choice {choice!r} does not suit the type of {name}")
    default = argument.default
    if default is ... or default is None or default == "":
        return
    if type(default) not in suits or not argument.allows(default):
        raise ValueError(f"{name} does not allow its own default. For none, use default=None")


def _try_library(kind: str, texts: list, arguments: list, options: dict) -> None:
    texts = ["unknown" if text is UNKNOWN else text for text in texts]
    known = [argument for argument in arguments if argument is not UNKNOWN]

    def handler() -> None: ...

    if options.get("handler_checks") is UNKNOWN:
        options = options | {"schema": None}
    options = {key: None if value is UNKNOWN else value for key, value in options.items()}
    try:
        getattr(Server("app", "1"), kind)(*texts, *known, **options)(handler)
    except TypeError as error:
        _, is_option, option = str(error).partition("unexpected keyword argument ")
        if is_option:
            raise TypeError(f"server.{kind} has no option {option}") from None
        raise


def _check_parameters(
    handler: Function, kind: str, texts: list, arguments: list, options: dict
) -> None:
    context, schema = options.get("context"), options.get("schema")
    if UNKNOWN in (context, schema, *arguments) or (kind == "resource" and not texts):
        return
    leading = ["ctx", "params"] if kind == "method" else ["ctx"] if context else []
    always = sometimes = [argument.name for argument in arguments]
    if kind == "resource":
        always = sometimes = [name for name, *_ in uri_template.variables(texts[0])]
    elif schema is not None:
        sometimes = raw_schema.names(schema, schema)
        always = [name for name in sometimes if not _may_be_absent(name, schema)]
    if problem := _mismatch(handler.args, leading, always, sometimes):
        raise TypeError(f"{getattr(handler, 'name', 'the handler')} {problem}")


def _may_be_absent(name: str, schema: dict) -> bool:
    """False also where other parts of the schema could say otherwise."""
    if not schema.keys().isdisjoint(("allOf", "anyOf", "oneOf", "$ref")):
        return False
    rules = schema["properties"][name]
    may_have_default = isinstance(rules, dict) and ("default" in rules or "$ref" in rules)
    return name not in schema.get("required", ()) and not may_have_default


def _mismatch(
    taken: ast.arguments, leading: list[str], always: Collection[str], sometimes: Collection[str]
) -> str | None:
    """The handler gets `leading` by position, and the rest by name."""
    positional = [each.arg for each in taken.posonlyargs + taken.args]
    first, named = positional[: len(leading)], positional[len(leading) :]
    if (len(first) < len(leading) and not taken.vararg) or set(first) & set(sometimes):
        return f"must take {' and '.join(leading)} first"
    needed = positional[len(leading) : len(positional) - len(taken.defaults)]
    needed += [
        each.arg for each, default in zip(taken.kwonlyargs, taken.kw_defaults) if not default
    ]
    named += [each.arg for each in taken.kwonlyargs]
    for name in needed:
        if name in ("ctx", "context") and name not in sometimes and not leading:
            return f"takes {name}, so its decorator needs context=True"
        if name not in sometimes:
            declared = ", ".join(sometimes) or "nothing"
            return f"takes {name}, which is not declared. It gets {declared}"
        if name not in always:
            return f"needs a default for {name}, which its schema lets a call leave out"
    for name in sometimes:
        if name not in named and not taken.kwarg:
            return f"has no parameter {name}, which is declared for it"
    return None
