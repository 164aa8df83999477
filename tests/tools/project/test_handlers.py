"""Mistakes in an app's declarations are named, with file and line, before the board is touched."""

import ast
import textwrap
from pathlib import Path

import pytest

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.app import app_sources
from chipmcp_tools.project.handlers import check_handlers
from support.deploy import Project

ROOT = Path(__file__).parents[3]
START = "from chipmcp import Array, Bool, Int, Object, Str\ndef setup(server):\n"


def app(decorator, parameters):
    """The decorator is on line 3, and the handler on line 4."""
    return START + f"    @server.{decorator}\n    def dim({parameters}): ...\n"


def check(source):
    check_handlers(ast.parse(source), "app.py")


@pytest.mark.parametrize(
    ("decorator", "parameters", "message"),
    [
        ('tool("x", Int("level"))', "percent", "dim takes percent, which is not declared. It gets"),
        ('tool("x", Int("level"), Int("fade", default=1))', "level", "has no parameter fade"),
        ('tool("x")', "*, level", "takes level, which is not declared. It gets nothing"),
        ('tool("x", Int("level"))', "ctx, level", "needs context=True"),
        ('tool("x", Int("level"), context=True)', "level", "must take ctx first"),
        ('tool("x", Int("level"), context=True)', "level, ctx", "must take ctx first"),
        ('tool(TEXT, Int("level", TEXT, max=most()))', "", "has no parameter level"),
        ('tool("x", schema={"properties": {"a": {}}})', "a", "needs a default for a"),
        ('resource("lamp://{id}", "x")', "name", "takes name, which is not declared. It gets id"),
        ('prompt("x", Str("room"))', "", "has no parameter room"),
        ('method("acme/go")', "params", "must take ctx and params first"),
    ],
)
def test_a_handler_that_differs_from_its_declarations(decorator, parameters, message):
    with pytest.raises(UserError, match="^app.py, line 4: .*" + message):
        check(app(decorator, parameters))


@pytest.mark.parametrize(
    ("decorator", "message"),
    [
        ("tool", "needs a description"),
        ("tool()", "description"),
        ('tool(Int("a"))', "description comes before"),
        ('tool("x", "a")', "'a' is no declaration"),
        ('tool("x", Int)', "Int is no declaration"),
        ('tool("x", Float("a"))', "Float is not imported"),
        ('tool("x", Int("a", minimum=0))', "Int has no option minimum"),
        ('tool("x", Int("a", 0, 100))', "no declaration"),
        ('tool("x", Int("a", 0))', "takes a name, a description"),
        ('tool("x", Int("a", min=5, max=1))', "min of a is above its max"),
        ('tool("x", Int("a", max="9"))', "must be numbers"),
        ('tool("x", Int("a", max=9, default=10))', "its own default"),
        ('tool("x", Bool("a", default="no"))', "its own default"),
        ('tool("x", Int("a", choices=("low", "high")))', "'low' does not suit"),
        ('tool("x", Str("a", choices="abc"))', "must be a list"),
        ('tool("x", Int("a", min=1, off=0))', "a"),
        ('tool("x", Int("a"), Str("a"))', "a name of its own"),
        ('tool("x", Array("a", "x"))', "needs one declaration"),
        ('tool("x", Object("a", "x", Int("b", mx=1)))', "no option mx"),
        ('tool("x", Int("a"), readonly=True)', "server.tool has no option 'readonly'"),
        ('tool("x", Int("a"), name="a b")', "a tool's name"),
        ('tool("x", schema={"properties": {"a": {"pattern": "x"}}})', "cannot be enforced"),
        ('resource("lamp://{a}", "x", Int("b"))', "has no variable b"),
    ],
)
def test_a_bad_declaration(decorator, message):
    with pytest.raises(UserError, match="^app.py, line 3: .*" + message):
        check(app(decorator, "a"))


@pytest.mark.parametrize(
    ("decorator", "parameters"),
    [
        ('tool("x", Int("a"), Int("b"))', "b, a, pin=4"),
        ('tool("x", Int("a"), context=True)', "c, **rest"),
        ('tool("x", *made())', "anything"),
        ('tool("x", Int(name))', "anything"),
        ('tool("x", Int("a"), **more)', "ctx, a"),
        ('tool("x", Int("a", min=1, default=None))', "a"),
        ('tool("x", Array("a", "x", item()), name=f"dim_{n}")', "a"),
        ('tool("x", schema=made())', "anything"),
        ('tool("x", schema={"properties": {"a": {}}, "required": ["a"]})', "a"),
        ('resource(uri, "x")', "anything"),
        ('resource("lamp://{id}", "x")', "id"),
        ('tool("x", Int("a"))\n    @logged', "self, b"),
    ],
)
def test_what_may_be_right_is_let_through(decorator, parameters):
    check(app(decorator, parameters))


def test_a_declaration_that_the_library_lacks():
    check("from chipmcp import ToolError, websocket")
    with pytest.raises(UserError, match="line 1: chipmcp has no String"):
        check("from chipmcp import String")


def test_two_tools_of_one_name():
    first, second = app('tool("x")', ""), '    @server.tool("y")\n    def dim(): ...\n'
    with pytest.raises(UserError, match="line 6: line 4 has a tool named dim too"):
        check(first + second)
    check(first + '    server.remove_tool("dim")\n' + second)
    check(first + second.replace('"y"', '"y", name="other"'))


def test_names_are_followed_into_other_modules_and_calls(tmp_path):
    (tmp_path / "app.py").write_text("from lamp.tools import setup")
    (tmp_path / "lamp").mkdir()
    (tmp_path / "lamp/__init__.py").touch()
    source = """
        import chipmcp
        LEVEL = chipmcp.Int("level")
        async def dim(percent): ...
        def setup(mcp):
            mcp.tool("Dim it.", LEVEL)(dim)
    """
    (tmp_path / "lamp/tools.py").write_text(textwrap.dedent(source))
    with pytest.raises(UserError, match="^lamp/tools.py, line 4: dim takes percent"):
        app_sources(tmp_path, [])


def test_every_example_passes():
    programs = [*ROOT.glob("examples/**/*.py"), ROOT / "conformance/fixture.py"]
    assert len(programs) > 4
    for program in programs:
        check_handlers(ast.parse(program.read_text()), program.name)


def test_a_deploy_names_the_mistake_before_it_looks_for_a_board(tmp_path):
    project = Project(tmp_path, app_py=app('tool("x", Int("level"))', "percent"))
    assert "app.py, line 4: dim takes percent" in project.fails("deploy", "--port", tmp_path / "no")
