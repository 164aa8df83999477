"""What can be checked without a browser."""

import gzip

from chipmcp_tools import sources
from chipmcp_tools.release import PANEL
from support.sim import simulator


def test_anyone_gets_the_whole_page_in_at_most_15_kb(tmp_path):
    with simulator(tmp_path, token="secret") as sim:
        reply = sim.wire().http("GET", path="/")
    assert reply.status == 200
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    assert reply.headers["Content-Encoding"] == "gzip"
    assert reply.headers["X-Frame-Options"] == "DENY"
    assert gzip.decompress(reply.body) == (sources.DEVICE / PANEL).read_bytes()
    assert len(reply.body) <= 15_000


def test_the_panel_can_be_left_out(tmp_path):
    with simulator(tmp_path, toml="panel = false") as sim:
        assert sim.wire().http("GET", path="/").status == 404
        assert not [name for name in sim.files() if "panel" in name]
