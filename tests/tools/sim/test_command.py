"""`chipmcp sim` as a newcomer meets it."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest

from chipmcp_tools.program import free_port
from support.sim import PINS, simulator
from support.wire import eventually, text_of

RUNTIMES = ["micropython", "cpython"]
APP = """
from machine import Pin, Timer

def setup(server):
    @server.on_shutdown
    def goodbye():
        print("hook ran")

    @server.tool("Blocks the event loop until a timer has fired.")
    def block():
        pin = Pin(26, Pin.OUT, value=1)
        Timer(-1, mode=Timer.ONE_SHOT, period=50, callback=lambda _: pin.off())
        while pin.value():
            pass
        return "released"
"""
PRINT_ID = """
import machine

def setup(server):
    print("id=" + machine.unique_id().hex())
"""


def refusal(tmp_path, *options):
    command = [sys.executable, "-m", "chipmcp_tools", "sim", "--port", free_port(), *options]
    done = subprocess.run(
        list(map(str, command)), cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_printed_curl_line_works_and_the_change_is_shown(tmp_path, runtime):
    with simulator(tmp_path, runtime=runtime) as sim:
        line = sim.until(lambda: re.search(r"curl .*\n", sim.console()))[0]
        assert sim.url in line
        reply = json.loads(subprocess.check_output(line, shell=True, env={"PATH": os.defpath}))
        assert text_of(reply["result"]) == "true"
        sim.until(lambda: re.search(r"\[screen\] light: .*Vol 75", sim.console()))
        assert "[backlight, pin 4] PWM 80.0%" in sim.console()
        assert sim.colours(PINS["neopixel"]) == [[0, 0, 0]]
        assert sim.events("pwm", pin=PINS["speaker"])
        assert ("will not be reported" in sim.console()) == (runtime == "cpython")
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", sim.port))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_timers_run_in_a_blocked_loop_and_ctrl_c_runs_the_hooks(tmp_path, runtime):
    with simulator(tmp_path, app=APP, runtime=runtime) as sim:
        assert text_of(sim.wire().call("block")) == "released"
        sim.process.terminate()  # a second signal must not cut the hooks short
        assert sim.stop() == 0
        assert "hook ran" in sim.console()
        assert "Traceback" not in sim.console()
        assert is_closed(sim.port)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_device_dies_with_a_simulator_that_is_killed(tmp_path, runtime):
    with simulator(tmp_path, runtime=runtime) as sim:
        assert sim.stats()["sockets"] == 2
        sim.process.kill()
        eventually(lambda: is_closed(sim.port))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_app_can_import_the_modules_beside_it(tmp_path, runtime):
    app = (
        "import words\n"
        "def setup(server):\n"
        "    server.tool('Greets.', name='greet')(lambda: words.GREETING)\n"
    )
    files = {"words.py": "GREETING = 'hello'"}
    with simulator(tmp_path, app=app, files=files, runtime=runtime) as sim:
        assert text_of(sim.wire().call("greet")) == "hello"


def test_a_project_sets_the_wiring_and_its_pins_have_names(tmp_path):
    with simulator(tmp_path, "[pins]\nbacklight = 47", token="sesame") as sim:
        assert "ESP32-S3" in sim.console(), "the first chip that has pin 47"
        assert sim.wire().request("tools/list").status == 401
        sim.wire(token="sesame").call("self.screen.set_brightness", brightness=100)
        assert sim.duty(47) == 1
        assert not sim.events("neopixel")
        sim.control("Set Backlight 1")
        assert "sesame" not in sim.console()


@pytest.mark.parametrize("storage", ["state", "flash"])
def test_state_outlasts_the_simulator_when_asked(tmp_path, storage):
    kept = {storage: tmp_path / "kept"}
    with simulator(tmp_path, app=APP, **kept) as sim:
        sim.wire().call("self.audio_speaker.set_volume", volume=12)
    with simulator(tmp_path, **kept) as sim:
        assert json.loads(sim.wire().read("device://status")["text"])["volume"] == 12
        assert b"app.mpy" not in sim.files()["a/modules.bin"]
        assert not [name for name in sim.files() if name.startswith("a/") and name.endswith(".py")]


@pytest.mark.parametrize("storage", ["state", "flash"])
def test_a_board_has_an_id_of_its_own_that_moves_with_its_files(tmp_path, storage):
    def unique_id(name):
        with simulator(tmp_path, app=PRINT_ID, **{storage: tmp_path / name}) as sim:
            return re.search(r"id=(\w{12})", sim.console())[1]

    first = unique_id("first")
    (tmp_path / "first").rename(tmp_path / "moved")
    assert unique_id("moved") == first != unique_id("second")


def test_without_kept_files_a_project_is_always_the_same_board(tmp_path):
    def unique_id(name):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "app.py").write_text(PRINT_ID)
        command = [sys.executable, "-m", "chipmcp_tools", "sim", "--port", str(free_port())]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=tmp_path / name, **pipes) as sim:
            try:
                return next(line for line in sim.stdout if line.startswith(b"id="))
            finally:
                sim.terminate()

    assert unique_id("one") == unique_id("one") != unique_id("other")


@pytest.mark.parametrize(("storage", "holder"), [("state", "**/secrets.json"), ("flash", "kept")])
def test_only_the_owner_can_read_the_secrets(tmp_path, storage, holder):
    for _ in "new", "left readable":
        with simulator(tmp_path, token="sesame", **{storage: tmp_path / "kept"}):
            (path,) = tmp_path.glob(holder)
            assert path.stat().st_mode & 0o777 == 0o600
        path.chmod(0o644)


def test_the_heap_is_capped(tmp_path):
    with simulator(tmp_path, heap="500k") as sim:
        figures = sim.stats()
        assert 480 * 1024 < figures["heap"] + figures["free"] <= 500 * 1024


def test_a_busy_port_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port} is in use" in refusal(tmp_path, "--port", port)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--heap", "lots"], "--heap must be"),
        (["--project", "nowhere"], "no folder nowhere"),
        (["--token", ""], "--token must be"),
        (["--chip", "z80"], "z80"),
        (["--serial", "--runtime", "cpython"], "need --runtime micropython"),
        (["--do", "dance"], "not a control"),
        (["--state", "."], "main.py would be overwritten"),
        (["--state", "main.py"], "cannot use main.py"),
        (["--flash", "main.py"], "not a littlefs image"),
    ],
)
def test_a_mistake_is_one_line_and_harms_no_file(tmp_path, options, complaint):
    (tmp_path / "main.py").write_text("mine")
    assert complaint.lower() in refusal(tmp_path, *options).lower()
    assert (tmp_path / "main.py").read_text() == "mine"
