"""The gateway in front of a simulated board on a serial port."""

from concurrent.futures import ThreadPoolExecutor

from support.deploy import Project, preload
from support.gateway import User
from support.sim import serial_board
from support.wire import Wire, eventually, text_of

APP = """
import asyncio

def setup(server):
    @server.tool("Run for a long time.")
    async def pump():
        server.resource_updated("device://status")
        await asyncio.sleep(60)
"""


def test_a_board_on_usb_serves_resets_in_a_call_and_rejoins(tmp_path):
    project = Project(tmp_path, device_toml="usb_serial = true", app_py=APP)
    with serial_board(tmp_path, state=preload(project, tmp_path / "board")) as board:
        with User(tmp_path).http_gateway(board.serial) as gateway, ThreadPoolExecutor() as threads:
            wire = Wire(gateway.port).modern()
            assert text_of(wire.call("self_audio_speaker_set_volume", volume=7)) == "true"
            assert '"volume":7' in wire.read("device://status")["text"]

            wanted = {"resourceSubscriptions": ["device://status"]}
            stream = wire.request("subscriptions/listen", notifications=wanted)
            call = threads.submit(Wire(gateway.port).call, "pump")
            next(line for line in stream.response if b"resources/updated" in line)
            board.control("reset")
            assert "may have run, and was not sent again" in text_of(call.result(30))
            eventually(lambda: not wire.call("self_get_device_status").get("isError"), 40)
            stream.close()


def test_a_port_that_is_not_there_gets_one_line(tmp_path):
    assert "is offline" in User(tmp_path).complaint("tools", tmp_path / "ttyUSB9")
