"""Runs the real `chipmcp` command in a project folder, away from the user's own settings."""

import contextlib
import json
import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from chipmcp_tools import bytecode, release
from chipmcp_tools.client import Address, Client
from chipmcp_tools.project import load_config
from chipmcp_tools.project.secrets import stored_secrets
from support.sim import serial_board

CHIPMCP = Path(sys.executable).with_name("chipmcp")
WIFI = 'wifi_ssid = "Home"\nwifi_password = "correct horse"\n'
TOKEN = "0123456789abcdef0123456789abcdef"
DEPLOY_KEY = "fedcba9876543210" * 4
SECRETS = f"""\
{WIFI}token = "{TOKEN}"
deploy_key = "{DEPLOY_KEY}"
setup_password = "set-me-up"
"""
FORMER_SCRIPTS = {
    "boot.py": b"""\
\"""Picks the release that the last complete deploy left.\"""

import os
import sys

# A full path, because code is also loaded later, when an app may have changed directory.
with open("slot") as slot:
    sys.path.insert(0, os.getcwd().rstrip("/") + "/" + slot.read().strip())
""",
    "main.py": b"from firmware.supervisor import run\n\nrun()\n",
}


class Project:
    def __init__(self, root, program=CHIPMCP, **files):
        """`files` are by name, with _ for the dot: device_toml="..."."""
        self.folder = root / "my project"
        self.folder.mkdir(parents=True)
        self.program = program
        self.settings = root / "settings"
        self.env = {key: value for key, value in os.environ.items() if "CHIPMCP_" not in key}
        self.env["CHIPMCP_CONFIG_DIR"] = str(self.settings)
        self.env["CHIPMCP_TRIAL"] = "0"
        for name, text in files.items():
            self.write(".".join(name.rsplit("_", 1)), text)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def start(self, *arguments, **env):
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.env | env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *arguments, typed="", **env):
        with self.start(*arguments, **env) as process:
            try:
                output, errors = process.communicate(typed, timeout=150)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def succeeds(self, *arguments, **options):
        """Return what the command printed."""
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def fails(self, *arguments, **options):
        """Return the command's complaint, which must be one line."""
        result = self.run(*arguments, **options)
        assert result.returncode == 1, result.stdout + result.stderr
        assert result.stderr.startswith("chipmcp: "), result.stderr
        assert result.stderr.count("\n") == 1, result.stderr
        return result.stderr

    def register(self, **boards):
        self.settings.mkdir(exist_ok=True)
        (self.settings / "boards.json").write_text(json.dumps({"format": 1, "boards": boards}))

    def registered(self):
        return json.loads((self.settings / "boards.json").read_text())["boards"]


def files_of(project):
    """What a deploy of the project leaves on a blank board."""
    secrets = {"format": 1} | stored_secrets(project.folder)
    return release.board_files(load_config(project.folder), secrets, project.folder)


def modules_of(project):
    config = load_config(project.folder)
    app = release.compile_app(project.folder, config["parts"])
    return release.compile_release(config, stored_secrets(project.folder), app, b"").modules


def folder_layout(project):
    """The board as two deploys of version 0.1.0 left it, with a file for each module.

    Today's firmware cannot run from there, so it is kept from starting.
    """
    files = files_of(project)
    config = json.dumps(load_config(project.folder)).encode()
    page = {"firmware/panel/index.html.gz": files["a/panel.html.gz"]}
    idle = {"firmware/supervisor.mpy": bytecode.compile_source(b"def run(): pass", "idle")}
    folder = modules_of(project) | idle | page | {"config.json": config}
    both = {f"{slot}/{path}": content for slot in "ab" for path, content in folder.items()}
    return both | FORMER_SCRIPTS | {"slot": b"a", "a/secrets.json": files["a/secrets.json"]}


def preload(project, folder):
    bytecode.write_files(files_of(project), folder)
    return folder


@contextlib.contextmanager
def shed_board(tmp_path, **options):
    """A serial board on a loopback network of its own, where a search for it meets no other."""
    host = f"127.{random.randint(100, 250)}.{random.randint(0, 255)}.2"
    tmp_path.mkdir(exist_ok=True)
    with serial_board(tmp_path, before=[f"wifi address {host}"], **options) as board:
        board.host, board.url = host, f"http://{host}:{board.port}/mcp"
        yield board


def client_of(board, token=TOKEN):
    return Client(Address(board.port, getattr(board, "host", "127.0.0.1")), "/mcp_server", token)


def app_with(tool):
    return f"def setup(server):\n    server.tool('A test.', name='{tool}')(lambda: '{tool}')\n"


def status_of(board, token):
    with client_of(board, token) as client:
        return client.request("tools/list").status


def tool_names(board, token=TOKEN):
    with client_of(board, token) as client:
        return {tool["name"] for tool in client.result("tools/list")["tools"]}


def make_certificate(folder, name="board"):
    """Write a self-signed NAME.pem and NAME.key."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string(f"CN={name}.local")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.DNSName(f"{name}.local")])
    builder = builder.add_extension(names, critical=False)
    pem = serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    plain = (serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, *plain))
