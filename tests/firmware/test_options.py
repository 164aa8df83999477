"""What device.toml and the secrets switch on and off."""

import json
import ssl
import subprocess
from http.client import HTTPSConnection

from support.device import STATUS, VOLUME, settings, tool_names
from support.sim import simulator
from support.wire import text_of

TOKEN, READ_TOKEN = "a-token-for-everything", "a-token-for-reading-only"
MODULES = """
import sys

def setup(server):
    server.tool("Loaded modules.", name="modules")(lambda: list(sys.modules))
"""


def loaded(sim):
    """With a roomy heap, an overlay that was ever loaded is still there."""
    names = json.loads(text_of(sim.wire().call("modules")))
    return {name.split(".")[-1] for name in names if name.startswith("firmware.")}


def test_a_bare_board_keeps_no_drivers_and_no_set_up_code(tmp_path):
    with simulator(tmp_path, toml='name = "bare"', app=MODULES, heap="400k") as sim:
        assert "supervisor" in loaded(sim)
        assert not loaded(sim) & {"outputs", "ssd1306", "parts", "startup", "assembly", "catalog"}


def test_the_built_in_tools_can_be_left_out(tmp_path):
    with simulator(tmp_path, toml="builtin_tools = false", app=MODULES, heap="400k") as sim:
        assert not [name for name in tool_names(sim.wire()) if "screen" in name or "audio" in name]
        assert not loaded(sim) & {"device", "colour", "state_file", "outputs"}
        assert sim.wire().call(STATUS)["structuredContent"] == settings(sim.wire())
        assert sim.wire().result("prompts/get", name="status.summary")["messages"]


def test_path_limits_and_tokens_reach_the_listener(tmp_path):
    toml = 'path = "/lamp"\n[limits]\nbody = 500'
    with simulator(tmp_path, toml=toml, token=TOKEN, options=[f"--read-token={READ_TOKEN}"]) as sim:
        owner, reader = sim.wire("/lamp", token=TOKEN), sim.wire("/lamp", token=READ_TOKEN)
        assert sim.wire("/lamp").request("ping").status == 401
        assert owner.request("ping", padding="x" * 600).status == 413
        owner.call(VOLUME, volume=3)
        reader.request("tools/call", name=VOLUME, arguments={"volume": 4})
        assert reader.call(STATUS)["structuredContent"]["audio"] == {"volume": 3}


def test_https_with_the_users_certificate(tmp_path):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lamp"
        " -addext subjectAltName=IP:127.0.0.1 -keyout k.pem -out c.pem".split(),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    files = {name: (tmp_path / name).read_text() for name in ("c.pem", "k.pem")}
    toml = '[pins]\nbacklight = 4\n[tls]\ncert = "c.pem"\nkey = "k.pem"'
    with simulator(tmp_path, toml=toml, files=files) as sim:
        assert "ready at https://" in sim.console()
        trust = ssl.create_default_context(cafile=tmp_path / "c.pem")
        connection = HTTPSConnection("127.0.0.1", sim.port, context=trust, timeout=20)
        for level in (100, 0):
            params = {"name": "self.screen.set_brightness", "arguments": {"brightness": level}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            connection.request("POST", "/mcp", json.dumps(message), sim.wire().headers)
            assert text_of(json.load(connection.getresponse())["result"]) == "true"
            sim.wait_event("pwm", pin=4, duty=level / 100)
        connection.close()
