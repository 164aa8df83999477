"""The whole firmware, with every output wired, under the heap cap."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from support.device import HSV, STATUS, THEME, VOLUME
from support.sim import simulator

ROUNDS = 40
TOKEN = "a-token-of-some-length"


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


def test_four_clients_with_one_streaming_fit_the_heap(tmp_path):
    with simulator(tmp_path, token=TOKEN) as sim:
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


def test_a_shortage_that_has_passed_is_forgotten(tmp_path):
    app = """
import asyncio, gc

async def later():
    await asyncio.sleep(1)
    hoard = []
    while gc.collect() is None or gc.mem_free() > 50_000:
        hoard.append(bytearray(4000))
    await asyncio.sleep(6)
    print("short:", gc.threshold() > 0)
    hoard.clear()
    gc.collect()
    await asyncio.sleep(6)
    print("roomy:", gc.threshold())

def setup(server):
    asyncio.create_task(later())
"""
    with simulator(tmp_path, app=app, heap="400k") as sim:
        sim.wait_for("short: True")
        sim.wait_for("roomy: -1")


def test_at_rest_most_of_the_free_heap_is_one_block_and_names_can_still_be_added(tmp_path):
    app = """
import asyncio, micropython

async def later():
    await asyncio.sleep(6)  # by when unused code has gone
    micropython.qstr_info()
    print("block of", len(bytearray(32_000)))

def setup(server):
    asyncio.create_task(later())
"""
    with simulator(tmp_path, app=app) as sim:
        sim.wait_for("block of 32000")
        # The table after the 1,260th name takes 14 KB at once.
        assert int(re.search(r"n_qstr=(\d+)", sim.console())[1]) < 1000
