"""Puts a project on a board that runs MicroPython, by cable or over the network."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import httpx2

from chipmcp_tools import bytecode, release
from chipmcp_tools.board import fit, siblings, startup, trial
from chipmcp_tools.board.channel import Channel
from chipmcp_tools.board.clients import Client, set_up
from chipmcp_tools.board.identity import Attached, Claim
from chipmcp_tools.board.link import Link
from chipmcp_tools.board.repl import Repl
from chipmcp_tools.board.slots import CONFIG, SECRETS, Slots
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config, load_secrets
from chipmcp_tools.project.chips import Chip, chip_id, supported_chip, variant_of
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.create import create_files
from chipmcp_tools.project.secrets import Secrets
from chipmcp_tools.registry import DIRECT, Board
from chipmcp_tools.release import Files
from chipmcp_tools.toolchain import MICROPYTHON_VERSION

_OLDEST_MICROPYTHON = (1, 28)
_PROJECT_FILES = ("device.toml", "app.py", "secrets.toml")


def check_project(project: Path, chip: str | None = None) -> None:
    """Name any mistake that can be found without a board."""
    release.own_files(load_config(project, chip), load_secrets(project), project)


def check_fit(project: Path, config: Config, chip: Chip, psram: bool | None) -> None:
    """Before a chip is erased. `psram` is None if that shows only once MicroPython runs."""
    if psram:
        return
    secrets = load_secrets(project)
    if not config["usb_serial"]:
        secrets.setdefault("wifi_ssid", "to be asked for")
    try:
        fit.require(release.release_files(config, secrets, project), project, chip)
    except fit.TooLarge as refusal:
        if psram is False:
            raise
        print(f"Unless this board has PSRAM, the deploy will be refused: {refusal.reason}")


@dataclass(frozen=True)
class Options:
    patience: trial.Patience
    url: str | None = None  # where a board on the cable is reached, if not where it says
    rollback: bool = True


def deploy(project: Path, target: Board, claim: Claim, options: Options) -> None:
    with _link_to(target, project, options) as board:
        info = board.info()
        version = ".".join(map(str, info.version))
        print(f"Found MicroPython {version} on {board.place}: {info.machine}")
        chip = chip_of(info.machine)
        check_project(project, chip)
        require_loadable(info.mpy, info.version)
        slots = Slots(board)
        before, attached = slots.stored(SECRETS), _identify(board, slots)
        _require_project(project, attached.name)
        _require_claim(claim, board, attached)
        if not (project / "device.toml").exists():
            create_files(project)
        config = load_config(project, chip, variant_of(info.machine)) | {"name": claim.name}
        secrets = siblings.complete(project, claim.sibling, config, before, attached.name)
        _require_network(options.url, secrets)
        if isinstance(board, Channel) and not {"deploy_key", "wifi_ssid"} <= secrets.keys():
            raise UserError(
                "a release with no Wi-Fi or with `network_deploy = false` could not be confirmed "
                "over the network. Deploy it by cable."
            )
        if before.get("token") not in (None, secrets["token"]):
            print("The project's token replaces the board's, so set your clients up again.")
        files = release.release_files(config, secrets, project)
        if info.has_psram:
            print("Memory: the board has PSRAM, which leaves room for nearly any project.")
        else:
            print(fit.require(files, project, supported_chip(chip)))

        is_new = not slots.runs(files)
        sent, size = slots.fill(files) if is_new else 0, sum(map(len, files.values()))
        print(f"Sent {sent:,} of {size:,} bytes; the rest were on the board.")
        must_restart = True
        if isinstance(board, Channel):
            must_restart = _switch_over_network(board, slots, files, is_new, options.patience)
        elif is_new and slots.active and options.rollback:
            trial.by_cable(board, slots, attached.name or claim.name, options.patience)
        elif is_new:
            slots.confirm()
        entry = _start(board, files, attached, claim, options, must_restart)
    if isinstance(board, Repl):
        line = set_up(Client.CLAUDE_CODE, entry)
        print("\nFor other clients, see `chipmcp connect --help`.")
        print(f"{line.instruction}\n\n{line.text}")


def replace_token(
    project: Path, target: Board, claim: Claim, options: Options, key: str, token: str
) -> None:
    """Change one token in the project and on its board, and nothing else on either."""
    with _link_to(target, project, options) as board:
        slots = Slots(board)
        config, secrets = slots.stored(CONFIG), slots.stored(SECRETS)
        attached = _identify(board, slots)
        claim.keep_name(attached, has_key=isinstance(board, Channel))
        if attached.name != claim.name or "token" not in secrets:
            raise UserError(
                f"the board on {board.place} does not run {claim.name} with a token. Deploy first."
            )
        _require_network(options.url, secrets)
        _require_claim(claim, board, attached)
        files = {SECRETS: release.json_file(secrets | {key: token})}
        files[CONFIG] = release.json_file(config)
        if tls := config["tls"]:
            files[tls["cert"]] = board.read(f"{slots.active}/{tls['cert']}") or b""
        siblings.save(project, claim.sibling, {key: token}, secrets)
        slots.replace(f"{slots.active}/{SECRETS}", files[SECRETS])
        _start(board, files, attached, claim, options, must_restart=True)


@contextlib.contextmanager
def _link_to(target: Board, project: Path, options: Options) -> Iterator[Repl | Channel]:
    if target.port:
        with Repl(target.port) as board:
            yield board
        return
    if options.url or not options.rollback:
        raise UserError("--url and --no-rollback are for a board on the cable.")
    with Channel(target, siblings.deploy_keys(project, target.name)) as board:
        if board.status().is_on_trial:
            print("The board is still trying a release that nobody confirmed. Restarting it...")
            _restart(board, options.patience)
        yield board


def _switch_over_network(
    board: Channel, slots: Slots, files: Files, is_new: bool, patience: trial.Patience
) -> bool:
    """Return whether the board has yet to restart."""
    if not is_new:
        return bool(board.status().safe_mode)
    config, secrets = json.loads(files[CONFIG]), json.loads(files[SECRETS])
    board.keys = list(dict.fromkeys([secrets["deploy_key"], *board.keys]))
    url = _next_url(board, slots.stored(CONFIG), config)
    expected = replace(
        _entry(files, url), unique_id=board.info().unique_id, route=board.entry.route
    )
    trial.over_network(board, slots, files, expected, patience)
    return not config["watchdog"]  # which the trial had to start


def _next_url(board: Channel, before: Config, config: Config) -> str:
    """Where the board is reached once it has `config`. A forwarded port stays as it is."""
    url = httpx2.URL(str(board.entry.url))
    if (url.port or (443 if url.scheme == "https" else 80)) == before["port"]:
        url = url.copy_with(port=config["port"])
    if bool(config["tls"]) != bool(before["tls"]):
        url = url.copy_with(
            scheme="https" if config["tls"] else "http", port=url.port or config["port"]
        )
    if url.host == f"{before['name']}.local" and config["name"] != before["name"]:
        url = url.copy_with(host=board.peer)
    if url.path == before["path"]:
        url = url.copy_with(path=config["path"])
    return str(url)


def _restart(board: Channel, patience: trial.Patience) -> None:
    board.restart()
    board.await_return(time.monotonic() + patience.start)


def _start(
    board: Repl | Channel,
    files: Files,
    attached: Attached,
    claim: Claim,
    options: Options,
    must_restart: bool,
) -> Board:
    """The board has these files for good. See that it serves, and register it."""
    config, secrets = json.loads(files[CONFIG]), json.loads(files[SECRETS])
    claim.note_installed(attached, secrets.get("token"))
    if isinstance(board, Repl):
        url, trouble = startup.start(board, config, secrets, options.patience.start, options.url)
        entry = _entry(files, url) if url else Board(config["name"], port=board.plug.port())
    else:
        if must_restart:
            print("Restarting the board...")
            _restart(board, options.patience)
        reason = board.status().safe_mode
        if board.size("wifi.json"):
            print("The board still has the Wi-Fi settings from its set-up page, too.")
        entry = board.proven(_entry(files, str(board.entry.url)))
        trouble = reason and f"safe mode: {reason}"
    keep_host = board.entry.route != DIRECT if isinstance(board, Channel) else bool(options.url)
    return startup.check_in(entry, config, trouble, keep_host, partial(claim.register, attached))


def _entry(files: Files, url: str) -> Board:
    config, token = json.loads(files[CONFIG]), json.loads(files[SECRETS]).get("token")
    certificate = files[config["tls"]["cert"]].decode() if config["tls"] else None
    return Board(config["name"], url, token=token, certificate=certificate)


def _identify(board: Link, slots: Slots) -> Attached:
    name, token = slots.stored(CONFIG).get("name"), slots.stored(SECRETS).get("token")
    return Attached(board.info().unique_id, name, token)


def _require_claim(claim: Claim, board: Link, attached: Attached) -> None:
    claim.keep_name(attached, has_key=isinstance(board, Channel))
    claim.require_board(attached)
    claim.require_name(attached)


def _require_network(url: str | None, secrets: Secrets) -> None:
    if url and "wifi_ssid" not in secrets:
        raise UserError("--url is for a board on a network, and this project has no Wi-Fi.")


def _require_project(project: Path, name: str | None) -> None:
    """From the wrong folder, a deploy would swap the board's app and wiring for the defaults."""
    if name and not any((project / file).exists() for file in _PROJECT_FILES):
        raise UserError(
            f"this board runs the project {name}, and {project.resolve()} holds no project. "
            "Give its folder with --project, or start afresh with `chipmcp init`."
        )


def chip_of(machine: str) -> str:
    """`machine` is like "Generic ESP32S3 module with ESP32-S3", perhaps with a package's suffix."""
    name = machine.rpartition(" with ")[2]
    family = re.match(r"esp32([chps]\d+)?", chip_id(name))
    return supported_chip(family[0] if family else name).id


def require_loadable(mpy: int, version: tuple[int, ...]) -> None:
    """Byte 1 of a .mpy file is its format, which must be the board's.

    Some older versions share the format, but the firmware has not been tested on them.
    """
    if bytecode.compile_source(b"", "empty")[1] != mpy & 0xFF or version < _OLDEST_MICROPYTHON:
        raise UserError(
            "the board's MicroPython does not suit this firmware. "
            f"Install {MICROPYTHON_VERSION} with `chipmcp flash`, which needs the cable."
        )
