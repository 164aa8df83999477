"""Real esptool against a mock ROM bootloader, with small images of the official layout."""

import contextlib
import functools
import hashlib
import http.server
import operator
import os
import select
import shlex
import socket
import struct
import threading
import tomllib

import pytest
from esp32_mock_bootloader import protocol, registers
from esp32_mock_bootloader import server as mock
from esp32_mock_bootloader.registers import mac_bytes_for_chip

from chipmcp_tools import bytecode, cache, toolchain
from chipmcp_tools.board.images import image_from
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.chips import supported_chip
from support.deploy import Project, status_of, tool_names
from support.sim import serial_board

# As Espressif numbers them, with the bootloader's offset and the official image's board name.
CHIPS = {
    "esp32": (0, 0x1000, "ESP32_GENERIC"),
    "esp32s2": (2, 0x1000, "ESP32_GENERIC_S2"),
    "esp32s3": (9, 0, "ESP32_GENERIC_S3"),
    "esp32c3": (5, 0, "ESP32_GENERIC_C3"),
    "esp32c6": (13, 0, "ESP32_GENERIC_C6"),
}
OLD_FILES = slice(0x30000, 0x30005)


def program(chip, code):
    header = struct.pack(
        "<BBBBIB3xHBHH4xB", 0xE9, 1, 2, 0x20, 0, 0xEE, CHIPS[chip][0], 0, 0, 0xFFFF, 1
    )
    data = header + struct.pack("<II", 0x3FFB0000, len(code)) + code
    data += bytes(15 - len(data) % 16) + bytes([functools.reduce(operator.xor, code, 0xEF)])
    return data + hashlib.sha256(data).digest()


def image_for(chip):
    offset = CHIPS[chip][1]
    partitions = b"".join(
        struct.pack("<2sBBII16sI", b"\xaa\x50", *entry, 0)
        for entry in ((1, 2, 0x9000, 0x6000, b"nvs"), (0, 0, 0x10000, 0x1F0000, b"factory"))
    )
    loader = program(chip, b"boot" * 64).ljust(0x8000 - offset, b"\xff")
    return loader + partitions.ljust(0x8000, b"\xff") + program(chip, b"code" * 4000)


@contextlib.contextmanager
def bootloader(chip, then=None):
    """Yield a port and its flash. Once written to, the chip runs `then`, a simulated board."""
    mock.reset_flash_image()
    flash = mock.get_flash_image().data
    flash[OLD_FILES] = b"files"
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            with contextlib.suppress(OSError), listener.accept()[0] as link:
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if then and flash[0x10000] != 0xFF:
                    relay(link, then.serial)
                else:
                    mock.handle_client(mock.BootloaderConnection(sock=link), stop, chip, None)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.1)
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield f"socket://127.0.0.1:{listener.getsockname()[1]}", flash
        finally:
            stop.set()
            thread.join(10)


def relay(link, serial_port):
    with open(os.open(serial_port, os.O_RDWR | os.O_NOCTTY), "r+b", 0) as board:
        while True:
            ready = select.select([link, board], [], [])[0]
            if board in ready:
                link.sendall(board.read(4096))
            if link in ready:
                if not (data := link.recv(4096)):
                    return
                board.write(data)


@pytest.fixture
def downloads():
    """A site that serves the `files` given to it, and notes what was `asked`."""

    class Site(http.server.BaseHTTPRequestHandler):
        files = {
            f"/{board}-20260824-v1.29.0.bin": image_for(chip) for chip, (*_, board) in CHIPS.items()
        }
        asked = []

        def do_GET(self):
            self.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(self.files[self.path])))
            self.end_headers()
            self.wfile.write(self.files[self.path])

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        Site.url = f"http://127.0.0.1:{site.server_port}"
        yield Site
        site.shutdown()


@pytest.fixture
def project(tmp_path, downloads):
    """With a cache of its own for images, which shares the programs and the bytecode."""
    own = tmp_path / "cache/chipmcp"
    own.mkdir(parents=True)
    for shared in toolchain.micropython().parents[1], bytecode.CACHED, cache.RESULTS:
        shared.mkdir(exist_ok=True)
        (own / shared.name).symlink_to(shared)
    project = Project(tmp_path)
    project.env |= {
        "CHIPMCP_MIRROR": downloads.url,
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "no_proxy": "127.0.0.1",
    }
    return project


@pytest.mark.parametrize("chip", CHIPS)
def test_each_chip_gets_its_own_image_at_its_own_offset(project, chip):
    with bootloader(chip) as (port, flash):
        output = project.succeeds("flash", "--port", port, "--yes", "--no-deploy")
    expected = (b"\xff" * CHIPS[chip][1] + image_for(chip)).ljust(len(flash), b"\xff")
    assert flash == expected
    assert "Downloading" in output
    assert "100" in output.partition("Writing")[2]


# The eFuse words that hold a classic chip's package and cores, and an S3's PSRAM.
PACKAGE, PSRAM = 0x3FF5A00C, 0x60007054
TWO_MB = 0x1540EF


@pytest.mark.parametrize(
    ("chip", "efuses", "flash_id", "options", "board"),
    [
        ("esp32", {PACKAGE: 1}, None, (), "ESP32_GENERIC-UNICORE"),
        ("esp32", {PACKAGE: 2 << 9}, TWO_MB, (), "ESP32_GENERIC-D2WD"),
        ("esp32", {PACKAGE: 6 << 9}, None, (), "ESP32_GENERIC-SPIRAM"),
        ("esp32", {PACKAGE: 7 << 9}, None, (), "ESP32_GENERIC-SPIRAM"),
        ("esp32", {}, None, ("--variant", "spiram"), "ESP32_GENERIC-SPIRAM"),
        ("esp32s3", {PSRAM: 1 << 3}, None, (), "ESP32_GENERIC_S3-SPIRAM_OCT"),
        ("esp32s3", {PSRAM: 2 << 3}, None, (), "ESP32_GENERIC_S3"),
    ],
)
def test_the_image_suits_what_the_chip_reports(
    project, downloads, monkeypatch, chip, efuses, flash_id, options, board
):
    usual = registers.rom_profile
    monkeypatch.setattr(registers, "rom_profile", lambda chip: usual(chip) | efuses)
    monkeypatch.setattr(protocol, "MOCK_FLASH_ID", flash_id or protocol.MOCK_FLASH_ID)
    downloads.files = {f"/{board}-20260824-v1.29.0.bin": image_for(chip)}
    with bootloader(chip) as (port, _):
        project.succeeds("flash", "--port", port, "--yes", "--no-deploy", *options)
    assert downloads.asked == list(downloads.files)


def test_too_little_flash_or_a_pin_of_the_psram_erases_nothing(project, monkeypatch):
    project.write("device.toml", "[pins]\nspeaker = 16")
    with bootloader("esp32") as (port, flash):
        assert "GPIO 16" in project.fails("flash", "--port", port, "--yes", "--variant", "spiram")
    assert flash[OLD_FILES] == b"files"
    monkeypatch.setattr(protocol, "MOCK_FLASH_ID", TWO_MB)
    with bootloader("esp32s2") as (port, flash):
        assert "has 2 MB of flash" in project.fails("flash", "--port", port, "--yes")
    assert flash[OLD_FILES] == b"files"


def test_a_project_that_cannot_fit_erases_nothing(project):
    project.write("app.py", "frame = bytearray(40_000)\ndef setup(server): pass")
    with bootloader("esp32") as (port, flash):
        assert "It would fit an ESP32-S3" in project.fails("flash", "--port", port, "--yes")
    assert flash[OLD_FILES] == b"files"


def test_psram_that_cannot_be_seen_yet_is_asked_about(project):
    with bootloader("esp32s2") as (port, _):
        result = project.run("flash", "--port", port, typed="n\n")
    assert "Unless this board has PSRAM" in result.stdout.partition("Erase everything")[0]
    assert "nothing was erased" in result.stderr


def test_an_empty_folder_and_a_blank_chip_become_a_line_to_paste(project, tmp_path):
    password = 'pä"ss\\wörd 😀'
    with (
        serial_board(tmp_path, chip="esp32c3", before=[f"wifi password {password}"]) as board,
        bootloader("esp32c3", then=board) as (port, _),
    ):
        output = project.succeeds("flash", "--port", port, typed=f"y\nZoë's\n{password}\n")
        token = tomllib.loads(project.read("secrets.toml"))["token"]
        url = f"http://127.0.0.1:{board.port}/mcp"
        assert shlex.split(output.splitlines()[-1]) == [
            *("claude", "mcp", "add", "--transport", "http", "my-project", url),
            *("--header", f"Authorization: Bearer {token}"),
        ]
        assert "greet" in tool_names(board, token)
        assert status_of(board, None) == 401
    assert tomllib.loads(project.read("device.toml"))["chip"] == "esp32c3"


def test_a_project_without_an_app_is_not_given_one(project, tmp_path):
    project.write("device.toml", "")
    with serial_board(tmp_path) as board, bootloader("esp32", then=board) as (port, _):
        project.succeeds("flash", "--port", port, typed="y\nhome\npassword\n")
    assert not (project.folder / "app.py").exists()


def test_nothing_is_erased_without_a_yes_and_an_image_is_fetched_once(project, downloads):
    with bootloader("esp32") as (port, flash):
        for typed in ("n\n", ""):
            assert "nothing was erased" in project.fails("flash", "--port", port, typed=typed)
        assert "no Wi-Fi network" in project.fails("flash", "--port", port, "--yes")
    assert flash[OLD_FILES] == b"files"
    assert len(downloads.asked) == 1


def test_another_projects_board_is_named_before_it_is_erased(project):
    unique_id = bytes(mac_bytes_for_chip("esp32")).hex()
    project.register(pump={"port": "COM3", "unique_id": unique_id, "project": "/garden"})
    with bootloader("esp32") as (port, flash):
        complaint = project.fails("flash", "--port", port)
        assert "pump from /garden" in complaint
        assert "holds my-project" in complaint

        project.register(**{"my-project": {"port": "COM3", "unique_id": "020000000001"}})
        assert "another board, at COM3" in project.fails("flash", "--port", port, typed="y\n")
    assert flash[OLD_FILES] == b"files"


def test_an_image_file_must_suit_the_chip(project, downloads):
    with bootloader("esp32s3") as (port, flash):
        command = ("flash", "--port", port, "--yes", "--no-deploy", "--image", "mine.bin")
        assert "mine.bin: No such file" in project.fails(*command)
        (project.folder / "mine.bin").write_bytes(image_for("esp32c3"))
        assert "for the ESP32-C3, not the ESP32-S3" in project.fails(*command)
        assert flash[OLD_FILES] == b"files"
        (project.folder / "mine.bin").write_bytes(image_for("esp32s3"))
        project.succeeds(*command)
    assert flash.startswith(image_for("esp32s3"))
    assert not downloads.asked


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not a whole"),
        (b"<html>Sign in to this network</html>", "not a whole"),
        (image_for("esp32")[:-100], "cut short"),
        (image_for("esp32")[:-20], "cut short"),
        (image_for("esp32")[:0x8000], "cut short"),
        (image_for("esp32").replace(b"boot", b"boat", 2), "damaged"),
        (image_for("esp32").replace(b"code", b"coda", 2), "damaged"),
        (program("esp32", b"application alone..."), "only a part"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_broken_image_is_refused(tmp_path, content, complaint):
    (tmp_path / "image.bin").write_bytes(content)
    with pytest.raises(UserError, match=complaint):
        image_from(tmp_path / "image.bin", supported_chip("esp32"))


def test_a_failed_download_erases_nothing_and_is_not_cached(project, downloads, tmp_path):
    downloads.files = dict.fromkeys(downloads.files, b"<html>Sign in to this network</html>")
    with bootloader("esp32") as (port, flash), socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        command = ("flash", "--port", port, "--yes")
        assert "Check the network" in project.fails(*command, "--mirror", offline)
        assert "not a whole" in project.fails(*command)
    assert flash[OLD_FILES] == b"files"
    assert not list(tmp_path.rglob("*.bin"))


@pytest.mark.parametrize(
    ("chip", "complaint"), [("esp32c3", "GPIO 25 does not exist"), ("esp32h2", "not supported")]
)
def test_a_chip_that_does_not_suit_the_project_is_not_erased(project, chip, complaint):
    project.write("device.toml", "[pins]\nspeaker = 25")
    with bootloader(chip) as (port, flash):
        assert complaint in project.fails("flash", "--port", port, "--yes")
    assert flash[OLD_FILES] == b"files"
