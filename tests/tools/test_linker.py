"""Linking changes names, so these check that every name still leads somewhere."""

import ast
import builtins
import re
import symtable

import pytest

from chipmcp_tools import bytecode
from chipmcp_tools.linker import linked_sources
from chipmcp_tools.linker.modules import Module
from chipmcp_tools.linker.renaming import shorten_names
from support.sim import simulator

MICROPYTHON_GLOBALS = {"__name__", "__file__"}


@pytest.fixture(scope="module", params=[True, False], ids=["http", "serial"])
def linked(request):
    return {
        bytecode.module_name(path): text for path, text in linked_sources(request.param, []).items()
    }


def defined(source):
    symbols = symtable.symtable(source, "linked", "exec").get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}


def globals_read(table):
    for child in table.get_children():
        yield from globals_read(child)
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()


def test_every_global_is_defined(linked):
    for name, source in linked.items():
        known = defined(source) | set(dir(builtins)) | MICROPYTHON_GLOBALS
        assert set(globals_read(symtable.symtable(source, name, "exec"))) <= known, name


def test_every_use_of_an_overlay_finds_its_function(linked):
    checked = 0
    for name, source in linked.items():
        package = "_f" if name.startswith(("firmware", "_f")) else "_c"
        for overlay, function in re.findall(r"(?<![\w`])overlays\.(\w+)\.(\w+)", source):
            assert function in defined(linked[f"{package}.{overlay}"]), (name, overlay)
            checked += 1
    assert checked > 200


def test_every_import_of_ours_finds_its_name(linked):
    for name, source in linked.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module in linked:
                for alias in node.names:
                    is_module = f"{node.module}.{alias.name}" in linked
                    assert is_module or alias.name in defined(linked[node.module]), name


def renamed(**sources):
    paths = {"public": "chipmcp/public.mpy", "lamp": "chipmcp/overlays/lamp.mpy"}
    program = [Module(paths[name], ast.parse(text)) for name, text in sources.items()]
    shorten_names(program)
    return [ast.unparse(module.tree) for module in program]


def test_internal_names_are_numbered_and_public_ones_stay():
    assert renamed(
        public="def dim(level):\n    return overlays.lamp.fade(level, _STEP)\n_STEP = 2",
        lamp="_TOP = 9\n\ndef fade(start, step):\n    return _TOP - start * step",
    ) == [
        "def dim(level):\n    return overlays.lamp._1(level, _0)\n_0 = 2",
        "_0 = 9\n\ndef _1(_2, _3):\n    return _0 - _2 * _3",
    ]


@pytest.mark.parametrize("use", ["getattr(x, 'fade')", "x.fade", "f(fade=1)", "from x import fade"])
def test_a_name_with_a_use_that_cannot_be_traced_stays(use):
    assert "def fade" in renamed(public=use, lamp="def fade(): pass")[1]


def test_an_app_can_use_the_public_modules_and_every_option(tmp_path):
    app = """
from chipmcp import Array, Bool, Float, Int, Limits, McpError, Object, Server, Str, ToolError
from chipmcp import http, stdio, transport
from chipmcp.content import Audio, Embedded, File, Image, Link
from chipmcp.context import Context
from chipmcp.errors import ToolError
from chipmcp.http import serve
from chipmcp.server import Server
from chipmcp.transport.oneshot import exchange

def setup(server):
    hints = dict(read_only=False, destructive=True, idempotent=True, open_world=True)
    server.tool(
        "All options.", name="a", title="A", schema={}, output=[Int("n")], context=False,
        task=True, asks_first=False, **hints
    )(print)
    options = dict(name="b", title="B", context=False)
    server.resource(uri="b://b", description="B.", mime_type="a/b", cache_ms=1, **options)(print)
    argument = Str("c", "C", min=1, max=2, choices=["c"], default="c", complete=["c"], header="C")
    server.prompt("C.", argument, **options)(print)

    @server.tool("Ask.", Int(name="level", description="Percent", max=9), context=True)
    async def dim(ctx, level):
        await ctx.progress(progress=1, total=2, message="half")
        await ctx.log(level="info", data=level, logger="lamp")
        return [isinstance(ctx, Context), http.serve is serve, Link(uri="a://b", name="c").instead]
"""
    with simulator(tmp_path, app=app) as sim:
        (content,) = sim.wire().call("dim", level=3)["content"]
    assert content["text"] == '[true,true,"c: a://b"]'
