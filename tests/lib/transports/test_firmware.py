"""The whole firmware in its usual heap, with WebSocket, dial-out or MQTT switched on."""

import asyncio

import pytest
import websockets
from mcp import Client

from chipmcp_tools import release
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config
from support.device import BRIGHTNESS
from support.gateway import User
from support.mqtt import Mosquitto, talking
from support.sim import simulator
from support.transports import PATIENCE, Frames, certify, endpoint, sdk_streams

pytestmark = pytest.mark.anyio

PINS = "[pins]\nbacklight = 4\nneopixel = 5\nspeaker = 18\n"
TLS_CHIP = "esp32s3"  # a plain ESP32 has no memory for TLS, so a deploy refuses it


async def exercise(sim, channel, mode):
    async with Client(sdk_streams(channel), mode=mode) as client:
        for level in range(0, 101, 5):
            assert BRIGHTNESS in [tool.name for tool in (await client.list_tools()).tools]
            assert not (await client.call_tool(BRIGHTNESS, {"brightness": level})).is_error
            assert (await client.read_resource("device://status")).contents
            assert sim.wire().read("device://status")
    assert sim.duty(4) == 1
    assert "MemoryError" not in sim.console()


async def test_websocket(tmp_path):
    with simulator(tmp_path, "websocket = true\n" + PINS) as sim:
        for mode in "auto", "legacy":
            async with websockets.connect(f"ws://127.0.0.1:{sim.port}/mcp_server") as socket:
                await exercise(sim, Frames(socket), mode)
        async with websockets.connect(f"ws://127.0.0.1:{sim.port}/mcp") as socket:
            assert await asyncio.to_thread(sim.stop) == 0
            await socket.wait_closed()
            assert socket.close_code == 1001


async def test_mqtt(tmp_path):
    with Mosquitto(["lamp"]) as broker:
        files = {"secrets.toml": f'mqtt_url = "{broker.board_url("lamp")}"'}
        with simulator(tmp_path, 'name = "lamp"\n' + PINS, files=files) as sim:
            for mode in "auto", "legacy":
                async with talking(broker, "lamp", begin=False) as client:
                    await exercise(sim, client, mode)
            assert "pw-of" not in sim.console()


async def test_mqtt_over_tls_reaches_the_command_line(tmp_path):
    ca, _ = certify(tmp_path)
    with Mosquitto(["lamp"], (tmp_path / "localhost.pem", tmp_path / "key.pem")) as broker:
        files = {"secrets.toml": f'mqtt_url = "{broker.board_url("lamp")}"'}
        files["ca.pem"] = (tmp_path / ca).read_text()
        toml, user = 'name = "lamp"\nmqtt_ca = "ca.pem"', User(tmp_path)
        with simulator(tmp_path, toml, files=files, chip=TLS_CHIP) as sim:
            sim.wait_for("localhost: connected")
            read = "read", "lamp+device://status"
            assert "not trusted" in user.complaint(*read, "-b", broker.client_url)
            user.output("boards", "add", "home", broker.client_url, "--certificate", ca)
            assert '"name":"lamp"' in user.output(*read)


@pytest.mark.parametrize(
    ("url", "complaint"),
    [("mqtt://broker.invalid", "or set public"), ("mqtts://a:b@broker.invalid", "needs mqtt_ca")],
)
def test_no_release_is_built_for_a_broker_that_anyone_could_use_or_pose_as(
    tmp_path, url, complaint
):
    with pytest.raises(UserError, match=complaint):
        release.release_files(load_config(tmp_path), {"mqtt_url": url}, tmp_path)


async def test_dial_out_over_tls(tmp_path):
    ca, context = certify(tmp_path)
    async with endpoint(ssl=context) as (port, arrivals):
        files = {"secrets.toml": f'dial_url = "wss://localhost:{port}/?token=abc"'}
        files["ca.pem"] = (tmp_path / ca).read_text()
        with simulator(tmp_path, 'dial_ca = "ca.pem"\n' + PINS, files=files, chip=TLS_CHIP) as sim:
            await exercise(sim, Frames(await asyncio.wait_for(arrivals.get(), PATIENCE)), "legacy")


async def test_a_refused_certificate_costs_no_socket(tmp_path):
    _, context = certify(tmp_path)
    stranger, _ = certify(tmp_path / "other")
    async with endpoint(ssl=context) as (port, _):
        files = {"secrets.toml": f'dial_url = "wss://localhost:{port}"'}
        files["ca.pem"] = (tmp_path / stranger).read_text()
        with simulator(tmp_path, 'dial_ca = "ca.pem"', files=files, chip=TLS_CHIP) as sim:
            await asyncio.to_thread(sim.wait_for, "certificate", 3)
            assert sim.stats()["sockets"] <= 3  # two that listen, and perhaps the next attempt
