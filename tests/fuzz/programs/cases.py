"""Reads a function's name and its arguments, a line for each, and prints what came of the call.

Bytes travel as hexadecimal, so that nothing on the way can repair or damage them.
"""

import asyncio
import gc
import json
import sys


class Link:
    """Stands for a socket on which the pieces arrive one by one, and then the end."""

    def __init__(self, pieces):
        self.pieces, self.sent = list(pieces), b""

    def read(self):
        return None

    def has_input(self):
        return False

    async def receive(self):
        return self.pieces.pop(0) if self.pieces else b""

    def write(self, data):
        self.sent += data
        return True

    def write_pieces(self, pieces):
        return self.write(b"".join(pieces))

    def close(self):
        self.pieces = None


def answering(module, pieces):
    """The link that this module gets when it connects, in place of a socket."""
    link = Link(pieces)

    async def connect(*address):
        return link

    module.connect = connect
    return link


async def _serve(functions):
    while line := sys.stdin.readline():
        name, count = line.split()
        arguments = [bytes.fromhex(sys.stdin.readline().strip()) for _ in range(int(count))]
        outcomes = await functions[name](*arguments)
        print(json.dumps([outcome.hex() for outcome in outcomes]))
        await asyncio.sleep(0)  # so that cancelled tasks end


def serve(functions):
    gc.threshold(50_000)  # as a server does, or lasting objects would lie all over the heap
    asyncio.run(_serve(functions))
