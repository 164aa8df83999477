"""Real Mosquitto with the configuration in examples/mosquitto, moved to loopback."""

import contextlib
import getpass
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from chipmcp_tools import toolchain
from chipmcp_tools.program import free_port

EXAMPLE = Path(__file__).parents[1] / "examples/mosquitto"
CLIENT = "owner"


def password_of(account: str) -> str:
    return f"pw-of-{account}"


class Mosquitto(contextlib.ExitStack):
    def __init__(
        self, boards: Iterable[str], tls: tuple[Path, Path] | None = None, settings: str = ""
    ) -> None:
        """`tls` is a certificate for localhost, and its key."""
        super().__init__()
        self.folder = folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.board_port, self.client_port = free_port(), free_port()
        self._url = "mqtts://{}:{}@localhost:{}" if tls else "mqtt://{}:{}@127.0.0.1:{}"
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
        for kind, accounts in ("boards", boards), ("clients", [CLIENT]):
            file = folder / f"{kind}.passwords"
            file.write_text("".join(f"{name}:{password_of(name)}\n" for name in accounts))
            file.chmod(0o600)
            subprocess.run([toolchain.mosquitto_passwd(), "-U", file], check=True)
        text = (folder / "mosquitto.conf").read_text().replace("/etc/mosquitto", str(folder))
        for usual, port in (1883, self.board_port), (1884, self.client_port):
            text = text.replace(f"listener {usual}\n", f"listener {port} 127.0.0.1\n")
        for file, name in zip(tls or (), ("broker.pem", "broker.key")):
            shutil.copy(file, folder / name)
            text = text.replace("#certfile", "certfile").replace("#keyfile", "keyfile")
        (folder / "mosquitto.conf").write_text(f"{text}user {getpass.getuser()}\n{settings}\n")
        self.start()
        self.callback(self.kill)

    def board_url(self, name: str) -> str:
        return self._url.format(name, password_of(name), self.board_port)

    @property
    def client_url(self) -> str:
        return self._url.format(CLIENT, password_of(CLIENT), self.client_port)

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("w") as output:
            command = [toolchain.mosquitto(), "-c", self.folder / "mosquitto.conf"]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        while " running" not in log.read_text():
            if self.process.poll() is not None:
                raise RuntimeError(f"Mosquitto did not start: {log.read_text()}")
            time.sleep(0.01)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
