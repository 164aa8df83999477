"""examples/microdot_app.py, on both interpreters."""

import shutil
import subprocess
from pathlib import Path

import microdot
import pytest
import websockets
from mcp import Client

from chipmcp_tools import bytecode, program
from support.transports import ANYWHERE, Frames, command_for, request, sdk_streams
from support.wire import Wire, eventually

EXAMPLE = ANYWHERE.parents[4] / "examples/microdot_app.py"


@pytest.fixture(scope="module", params=["micropython", "cpython"])
def app(request, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("microdot"), program.free_port()
    if request.param == "micropython":
        package = shutil.copytree(Path(microdot.__file__).parent, folder / "source/microdot")
        bytecode.write_files(bytecode.compile_package(package), folder)
    command = [*command_for(EXAMPLE, request.param, folder), str(port)]
    process = subprocess.Popen(command, cwd=folder, env=program.environment(folder))
    wire = Wire(port, "/mcp")

    def listening():
        try:
            return wire.http("GET", path="/")
        except ConnectionError:
            assert process.poll() is None
            return None

    try:
        eventually(listening, 30)
        yield wire
    finally:
        process.terminate()
        process.wait()


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "level"), [("auto", 30), ("legacy", 60)])
async def test_the_official_client_uses_both_routes(app, mode, level):
    async with Client(f"http://127.0.0.1:{app.port}/mcp", mode=mode) as client:
        await client.call_tool("set_level", {"level": level})
    assert app.http("GET", path="/").body == b"The lamp is at %d%%." % level
    async with websockets.connect(f"ws://127.0.0.1:{app.port}/mcp/socket") as socket:
        async with Client(sdk_streams(Frames(socket)), mode=mode) as client:
            assert (await client.call_tool("set_level", {"level": 5})).content[0].text == "level=5"


def test_statuses_and_the_guard(app):
    assert app.notify("notifications/initialized").status == 202
    assert app.post(b"{").status == 400
    assert app.post(request("ping"), {"Origin": "https://other.example"}).status == 403
    listen = Wire(app.port, "/mcp").modern().request("subscriptions/listen", notifications={})
    assert listen.status in (400, 404)
