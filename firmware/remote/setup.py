"""Starts copying the console, and writes down how the last run ended. Dropped after start-up."""

import json
import os
import time

import machine

import archive
from firmware import action_log, clock, forward, remote, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json


def install(pages: "Json", takes_deploys: bool) -> None:
    pages["/console"] = forward(remote, "monitor", "get")
    if takes_deploys:
        pages["/deploy"] = forward(remote, "receiver", "get")
    _blank_other_spellings()
    _open_backlog()
    if system.fault and system.reset_cause != "brownout":  # a sagging supply must not write flash
        _report("crash.txt")
    was_on_trial = not system.trial and _is_empty(".chipmcp-verdict")  # a deploy leaves it so
    if was_on_trial:
        _report(".chipmcp-verdict")
    system.fault = ""

    remote.append(b"--- started: %s ---\n" % system.reset_cause.encode())
    if system.safe_mode:
        remote.append(b"chipmcp: safe mode: %s\n" % system.safe_mode.encode())
    os.dupterm(remote.Console())
    system.cleanups.append((os.dupterm, None))
    if was_on_trial:
        say("a new release failed its trial, so this is the one before it")


def _blank_other_spellings() -> None:
    """A secret is escaped where it is printed as a part of a dict, or of JSON."""
    for secret in action_log.secrets[:]:
        for spell in repr, json.dumps:
            escaped = spell(secret.decode())[1:-1].encode()
            if escaped not in action_log.secrets:
                action_log.secrets.append(escaped)


def _open_backlog() -> None:
    size = system.CONSOLE_BYTES
    kept = machine.RTC().memory()
    if kept[-size : 1 - size] != b"\0":
        kept = kept[:size] + b"\0" + os.urandom(3) + bytes(size - 4)
        machine.RTC().memory(kept)
    remote.position = int.from_bytes(kept[1 - size : 4 - size], "big")


def _is_empty(name: str) -> bool:
    try:
        return not os.stat(archive.root + name)[6]
    except OSError:
        return False


def _report(name: str) -> None:
    """The last lines of the console hold the traceback, or show what came before a hang."""
    lines = remote.monitor.backlog()
    try:
        with open(archive.root + name, "wb") as file:
            file.write(b"Format: 1\nReset cause: %s\n" % system.reset_cause.encode())
            if clock.now():
                file.write(b"Time: %d-%02d-%02d %02d:%02d UTC\n" % time.gmtime()[:5])
            if system.fault:
                file.write(remote.clean(b"Error: %s\n" % system.fault.replace("\n", " ").encode()))
            file.write(b"\n")
            for line in lines:
                file.write(line)
    except OSError:
        pass  # the flash is full
