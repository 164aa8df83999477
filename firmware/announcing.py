"""Tells the user, on the console, where the server can be reached."""

from firmware import say, system

PAGEABLE = True


def listening() -> None:
    system.is_listening = True
    announce()


def announce_serial() -> None:
    say("ready on USB serial")


def announce() -> None:
    """Say where the server is, once it has both an address and an open port."""
    if system.is_listening and system.address:
        say("ready at " + system.url % system.address)
