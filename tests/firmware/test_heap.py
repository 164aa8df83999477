"""The whole firmware in a plain ESP32's heap."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from support.device import HSV, STATUS, THEME, VOLUME
from support.sim import C3_HEAP, simulator

ROUNDS = 40
TOKEN = "a-token-of-some-length"
# 1 KB of a chip's heap is 1.5 KB of the simulator's, whose objects are half as large again.
KEEPS_KILOBYTES = """
kept = [bytearray(480) for _ in range(3 * %d)]  # each takes 512 bytes

def setup(server): pass
"""
COUNTS_LOADS = """
import archive

def setup(server):
    loads, open_module = [0], archive.open

    def counted(path, mode):
        loads[0] += 1
        return open_module(path, mode)

    archive.open = counted
    server.tool("How many modules have been read from flash.", name="loads")(lambda: str(loads[0]))
"""


def work(wire, hue):
    """One client on one kept connection."""
    connection = HTTPConnection("127.0.0.1", wire.port, timeout=30)
    for volume in range(ROUNDS):
        for method, params in (
            ("tools/list", {}),
            ("tools/call", {"name": VOLUME, "arguments": {"volume": volume}}),
            ("tools/call", {"name": HSV, "arguments": {"HSV": [hue, 100, volume]}}),
            ("tools/call", {"name": STATUS}),
            ("resources/read", {"uri": "device://system"}),
            ("resources/read", {"uri": "device://log"}),
            ("prompts/get", {"name": "status.summary"}),
        ):
            headers = wire.headers
            if wire.meta:
                params["_meta"] = wire.meta
                name = params.get("name") or params.get("uri")
                headers = headers | {"Mcp-Method": method} | ({"Mcp-Name": name} if name else {})
            message = {"jsonrpc": "2.0", "id": volume, "method": method, "params": params}
            connection.request("POST", wire.path, json.dumps(message), headers)
            reply = json.load(connection.getresponse())
            assert "result" in reply and not reply["result"].get("isError"), reply
    connection.close()


@pytest.mark.parametrize(("toml", "kept"), [("", 16), (None, 8)], ids=["default", "all wired"])
def test_four_clients_with_one_streaming_leave_room_for_the_app(tmp_path, toml, kept):
    with simulator(tmp_path, toml, KEEPS_KILOBYTES % kept, token=TOKEN) as sim:
        assert "safe mode" not in sim.console(), sim.console()
        watcher, bare, session, modern = (sim.wire(token=TOKEN) for _ in range(4))
        stream = watcher.initialize().stream()
        watcher.result("resources/subscribe", uri="device://status")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(work, (bare, session.initialize(), modern.modern()), (0, 120, 240)))
        task = bare.result("tools/call", name=THEME, arguments={"theme": "dark"}, task={})["task"]
        assert not bare.result("tasks/result", taskId=task["taskId"]).get("isError")

        bare.call("self.resource.touch_status")
        methods = iter(lambda: stream.message()["method"], "notifications/resources/list_changed")
        assert set(methods) == {"notifications/resources/updated"}
        stream.close()
        assert "MemoryError" not in sim.console() and len(sim.events("boot")) == 1


def test_code_that_a_client_used_is_still_loaded_after_a_pause(tmp_path):
    """With every output wired, a plain ESP32 has no room for all of this code at once."""
    with simulator(tmp_path, app=COUNTS_LOADS, heap=C3_HEAP) as sim:
        session = sim.wire().initialize()

        def loads_after_calls(volume):
            session.call(VOLUME, volume=volume)
            sim.until(lambda: f"Vol {volume}" in sim.screen()["text"][2])
            sim.until(lambda: b'"volume": %d' % volume in sim.files().get("state.json", b""))
            return int(session.text("loads"))

        loads_after_calls(30)  # the handshake's code may have to make way
        first = loads_after_calls(10)
        time.sleep(8)
        assert 0 < first == loads_after_calls(20)
