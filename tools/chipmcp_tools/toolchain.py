"""Programs from conda-forge, installed into the user's cache on first use."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from chipmcp_tools.errors import UserError

CACHE = user_cache_path("chipmcp")
MICROPYTHON_VERSION = "1.29.0"


def micropython() -> Path:
    """The unix port of MicroPython."""
    return _installed("micropython", MICROPYTHON_VERSION) / "micropython"


def node_folder() -> Path:
    """The folder that holds `node` and `npm`, for the conformance suite and pyright."""
    return _installed("nodejs", "22")


def biome() -> Path:
    """The linter and formatter of the panel's scripts and styles."""
    return _installed("biome", "2.4.10") / "biome"


def mosquitto() -> Path:
    """The MQTT broker, for the tests and the benchmark."""
    return _installed("mosquitto", "2.0").with_name("sbin") / "mosquitto"


def mosquitto_passwd() -> Path:
    return _installed("mosquitto", "2.0") / "mosquitto_passwd"


def ntfy() -> Path:
    """The notification server, for the tests of alerts."""
    return _installed("ntfy", "2") / "ntfy"


def _installed(package: str, version: str) -> Path:
    prefix = CACHE / f"{package}-{version}"
    finished = prefix / ".finished"
    with FileLock(CACHE / f"{package}.lock"):
        if not finished.exists():
            print(f"Getting {package} {version} (first run only)...", file=sys.stderr)
            try:
                with ThreadPoolExecutor() as thread:  # the caller may be running an event loop
                    thread.submit(asyncio.run, _install(f"{package} {version}.*", prefix)).result()
            except Exception as error:  # rattler's errors share no base class
                reason = str(error).partition("\n")[0]
                raise UserError(
                    f"could not get {package} {version} from conda-forge ({reason}). "
                    "Check the network and try again."
                ) from error
            finished.touch()
    return prefix / "bin"


async def _install(spec: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)
