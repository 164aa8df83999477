"""The manual is true: its guides work as written, and its links lead somewhere."""

import ast
import re
import shutil
import tomllib

import pytest

from chipmcp_tools import program
from chipmcp_tools.project import load_config
from support.manual import PAGES, ROOT, Reader, blocks, tokens
from support.mqtt import Mosquitto
from support.transports import certify
from support.wire import Wire, text_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_guides_work_one_after_the_other(tmp_path):
    authority, _ = certify(tmp_path)
    tls = (tmp_path / "localhost.pem", tmp_path / "key.pem")
    with Mosquitto(["greenhouse"], tls) as broker, Reader(tmp_path / "greenhouse") as reader:
        reader.follow("docs/getting-started.md")
        shutil.copy(authority, reader.folder / "ca.pem")
        reader.swaps |= {
            "mqtts://greenhouse:PASSWORD@broker.example.org:1883": broker.board_url("greenhouse"),
            "mqtts://me:PASSWORD@broker.example.org:1884": broker.client_url,
        }
        reader.follow("docs/remote-access.md")
        reader.follow("docs/own-tool.md")

        # The greenhouse also has the parts that this page's app uses.
        [(_, app)] = blocks(ROOT / "docs/parts.md", "python")
        (reader.folder / "app.py").write_text(app)
        reader.board.wait_ready()
        reader.board.control("set soil 2.4")
        reader.board.until(lambda: reader.board.level("pump"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = [text.content for tag, text in zip(found, found[1:]) if tag.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_links_and_anchors_lead_somewhere(page):
    def is_dead(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert [link for link in links(page) if is_dead(link)] == []


def test_the_readme_names_every_page():
    named = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - named == {ROOT / "README.md"}


@each_page
def test_code_is_well_formed(page):
    for language, text in blocks(page, "python", "toml"):
        if language == "toml":
            tomllib.loads(text)
        else:
            compile(text, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


@each_page
def test_wiring_and_routines_are_accepted(page, tmp_path):
    example = (ROOT / "examples/greenhouse/device.toml").read_text()
    parts = example[example.index("[parts.") : example.index("[routines.")]
    for _, text in blocks(page, "toml"):
        tables = tomllib.loads(text).keys() & {"parts", "pins", "routines"}
        if tables:
            (tmp_path / "device.toml").write_text(text + parts * (tables == {"routines"}))
            assert all(load_config(tmp_path)[table] for table in tables)


def test_the_api_pages_first_program_serves(tmp_path):
    (_, text), *_ = blocks(ROOT / "docs/api.md", "python")
    port = program.free_port()
    (tmp_path / "lamp.py").write_text(text.replace("8080", str(port)))
    with program.serving(tmp_path / "lamp.py", port=port):
        assert text_of(Wire(port).call("set_level", level=40)) == "level=40"
