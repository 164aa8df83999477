"""What can be checked without a browser."""

import gzip
import re
from collections import Counter

import pytest

from chipmcp_tools.release import panel
from support.sim import simulator

APP = "ui://chipmcp/app"
LAMP = 'builtin_tools = false\nparts.lamp = {type = "switch", pin = 26}'


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("panel"), LAMP, token="s3cret") as sim:
        yield sim


def test_anyone_gets_the_whole_page_in_at_most_24_kb(sim):
    reply = sim.wire().http("GET", path="/")
    assert reply.status == 200
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    assert reply.headers["Content-Encoding"] == "gzip"
    assert reply.headers["X-Frame-Options"] == "DENY"
    assert gzip.decompress(reply.body).decode() == panel.joined("page")
    assert len(reply.body) <= 24_000


def test_two_tools_name_the_app_which_is_not_listed_and_holds_no_token(sim):
    wire = sim.wire(token="s3cret")
    tools = wire.listing("tools/list", "tools")
    naming = [tool for tool in tools if tool.get("_meta", {}).get("ui") == {"resourceUri": APP}]
    assert {tool["name"] for tool in naming} == {"self.get_readings", "self.get_history"}
    assert APP not in [each["uri"] for each in wire.listing("resources/list", "resources")]
    app = wire.read(APP)
    assert app["mimeType"] == "text/html;profile=mcp-app"
    assert app["text"].encode() == sim.files()["a/app.html"]
    assert "s3cret" not in app["text"]


def test_the_panel_can_be_left_out(tmp_path):
    with simulator(tmp_path, toml="panel = false\n" + LAMP) as sim:
        assert sim.wire().http("GET", path="/").status == 404
        assert not [name for name in sim.files() if "html" in name]
        assert "ui://" not in str(sim.wire().listing("tools/list", "tools"))


@pytest.mark.parametrize("name", ["page", "app"])
def test_no_two_joined_modules_define_one_name(name):
    definition = r"(?m)^(?:export )?(?:async )?(?:const|let|function|class) (\w+)"
    files = [*panel.SOURCES.glob("common/*.js"), *panel.SOURCES.glob(f"{name}/*.js")]
    names = Counter(each for file in files for each in re.findall(definition, file.read_text()))
    assert names["make"] == 1
    assert not [each for each, count in names.items() if count > 1]
