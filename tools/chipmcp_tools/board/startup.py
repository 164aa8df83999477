"""Restarts a board, proves that its server answers, and registers it."""

import contextlib
import http.client
import ipaddress
import json
import re
import socket
import ssl
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from chipmcp_tools import finding, registry
from chipmcp_tools.board.link import Lost
from chipmcp_tools.board.repl import Repl
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets

_PREFIX = "chipmcp: "
_READY = re.compile(r"ready at (https?://\S+)")
_LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


def start(
    board: Repl, config: Config, secrets: Secrets, seconds: float, url: str | None
) -> tuple[str | None, str | None]:
    """Return where the board is reached, if it has Wi-Fi, and why it is in safe mode, if it is.

    With a `url`, it is reached there alone, whatever address it prints.
    """
    print("Restarting the board...")
    board.restart()
    last, trouble = "nothing", None
    for last in messages(board.lines(seconds)):
        if last.startswith("safe mode"):
            trouble = trouble or last
        if trouble and last == "restarting":
            break  # even safe mode fails
        if ready := _READY.match(last):
            return url or by_name(ready[1], config["name"]), trouble
        if last.startswith("ready") and "wifi_ssid" not in secrets:
            return None, trouble
    advice = "Check secrets.toml" if last.startswith("Wi-Fi") else "Try its reset button"
    raise UserError(
        f"the board is up to date, but gave no address. "
        f"It said: {trouble or last}. {advice}, and watch it with `chipmcp monitor`."
    )


def messages(lines: Iterable[str], quietly: bool = False) -> Iterator[str]:
    """What the firmware says among a console's lines. That and tracebacks are shown on the way."""
    in_traceback = False
    for line in lines:
        if in_traceback or line.startswith("Traceback"):
            in_traceback = line.startswith(("Traceback", " "))
            if not quietly:
                print(f"  board: {line}")
        elif _PREFIX in line:
            message = line.partition(_PREFIX)[2].rstrip(".")
            if not (quietly or message.startswith("on trial")):
                print(f"  board: {message}")
            yield message


def check_in(
    entry: registry.Board,
    config: Config,
    trouble: str | None,
    keep_host: bool,
    register: Callable[[registry.Board], None],
) -> registry.Board:
    """Register a board that has started with `config`, and prove that it serves."""
    if entry.url:
        entry = finding.introduce(entry)
    register(entry)
    if trouble:
        raise UserError(f"the board started, but reports: {trouble}. Fix that, and deploy again.")
    if not entry.url:
        print(f"{entry.name} is serving on {entry.port}.")
        return entry
    if not entry.route and "network_deploy" in config:  # older firmware has no proof to give
        raise _unreachable(entry.url, "nothing there proves to be the board")
    tools, certified = probe(entry)
    print(f"{entry.name} answers at {entry.url} with {tools} tools.")
    host = urlsplit(entry.url).hostname or ""
    if certified and host not in certified and not keep_host:  # clients would refuse any other
        entry = replace(entry, url=entry.url.replace(host, certified[0], 1))
        register(entry)
    return entry


def by_name(url: str, name: str) -> str:
    """NAME.local outlives a change of address, so it is preferred where it resolves."""
    address = urlsplit(url).hostname or ""
    with contextlib.suppress(OSError, ValueError):
        on_network = not ipaddress.ip_address(address).is_loopback
        if on_network and socket.gethostbyname(f"{name}.local") == address:
            return url.replace(address, f"{name}.local", 1)
    return url


def probe(board: registry.Board) -> tuple[int, list[str]]:
    """Return the number of the board's tools, and the hosts that its certificate names."""
    url, connection = str(board.url), connect(board, 15)
    headers = {"Content-Type": "application/json"}
    if board.token:
        headers["Authorization"] = f"Bearer {board.token}"
    try:
        with contextlib.closing(connection):
            connection.request("POST", urlsplit(url).path, _LIST_TOOLS, headers)
            hosts = _certified_hosts(connection.sock)
            return len(json.load(connection.getresponse())["result"]["tools"]), hosts
    except (OSError, http.client.HTTPException) as error:
        raise _unreachable(url, error) from None
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{url} did not list its tools. See `chipmcp monitor` for why.") from None


def connect(board: registry.Board, seconds: float) -> http.client.HTTPConnection:
    url = urlsplit(str(board.url))
    if url.scheme != "https":
        return http.client.HTTPConnection(url.netloc, timeout=seconds)
    context = ssl.create_default_context(cadata=board.certificate)
    if board.certificate:  # trust rests on the very one that was deployed, whatever names it holds
        context.check_hostname = False
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return http.client.HTTPSConnection(url.netloc, timeout=seconds, context=context)


def _unreachable(url: str, reason: object) -> Lost:
    return Lost(
        f"the board is at {url}, but this computer cannot reach it ({reason}). "
        "Join the same network; a guest network or a VPN keeps devices apart."
    )


def _certified_hosts(link: socket.socket | None) -> list[str]:
    peer: Any = link.getpeercert() if isinstance(link, ssl.SSLSocket) else {}
    names = peer.get("subjectAltName", ())
    return [host for kind, host in names if kind in ("DNS", "IP Address") and "*" not in host]
