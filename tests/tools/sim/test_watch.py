"""`chipmcp sim` restarts when a file of the project is saved."""

from chipmcp_tools.sim.testing import SimulatedBoard

TOML = 'builtin_tools = false\n[parts]\nair = { type = "sht4x", sda = 4, scl = 5 }\n'
APP = """
from words import WORD

def setup(server):
    server.tool("Say it.", name="say")(lambda: WORD)
    server.on_shutdown(lambda: print("goodbye from", WORD))
"""


def test_each_save_restarts_the_board_and_a_mistake_leaves_it_running(tmp_path):
    (tmp_path / "words").mkdir()
    files = {"device.toml": TOML, "app.py": APP, "words/__init__.py": 'WORD = "one"'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = "--watch", "--state", tmp_path / "board", "--heap", "300k"
    with SimulatedBoard(tmp_path, *options) as board:
        board.wait_ready()
        board.control("set air 30")

        (tmp_path / "words/__init__.py").write_text('WORD = "two"')
        board.wait_ready()
        assert board.call("say") == "two"
        assert "goodbye from one" in board.console()
        assert board.call("air_read")["value"] == 30

        (tmp_path / "test_app.py").write_text("")
        (tmp_path / "app.py").write_text("def setup(:")
        board.wait_for("[saved] app.py: app.py, line 1")
        assert board.call("say") == "two"

        (tmp_path / "draft").write_text('chip = "esp32c3"\n' + TOML.replace("air", "loft"))
        (tmp_path / "draft").replace(tmp_path / "device.toml")  # as many editors save
        board.wait_for("device.toml: app.py, line 1")
        (tmp_path / "app.py").write_text(APP)
        board.wait_ready()
        assert "Simulating an ESP32-C3" in board.console()
        assert board.call("loft_read")["value"] == 21.5
        assert [boot["cause"] for boot in board.events("boot")] == ["power", "saved", "power"]
