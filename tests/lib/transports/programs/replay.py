"""Feeds pieces to a parser, and says what came of them. As a program, reads a file of cases."""

import gc
import json

from chipmcp import McpError
from chipmcp.base.codec import decode
from chipmcp.client.events import EventParser
from chipmcp.mqtt.connection import Parser
from chipmcp.mqtt.packets import read_properties
from chipmcp.serial.frames import Frames
from chipmcp.transport import Dropped
from chipmcp.transport.lines import LineParser
from chipmcp.websocket.frames import FrameParser, Violation

LIMIT = 400


def plain(found):
    if type(found) is tuple:
        return [plain(each) for each in found]
    return found if type(found) is int else found.hex()


def outcomes(kind, pieces):
    found = []
    if kind == "json":
        try:
            return [each.encode().hex() for each in decode(b"".join(pieces), 4)]
        except McpError:
            return None
    if kind == "events":
        parser = EventParser(LIMIT)
        try:
            return [plain(each) for piece in pieces for each in parser.feed(piece)]
        except Dropped:
            return "dropped"
    if kind == "properties":
        try:
            values, end = read_properties(b"".join(pieces), 0)
        except ValueError:
            return "malformed"
        return [{str(plain(key)): plain(values[key]) for key in values}, end]
    parsers = {"lines": LineParser(LIMIT), "serial": Frames(), "mqtt": Parser(1000)}
    parser = parsers.get(kind) or FrameParser(LIMIT, True)
    for piece in pieces:
        while True:
            try:
                if (each := parser.next(piece)) is None:
                    break
                found.append(plain(each))
            except Dropped as error:
                found.append(["dropped", error.args[1].hex()])
            except Violation as error:
                return found + [error.args[0]]
            except ValueError:
                return found + ["malformed"]
            piece = b""
    return found


if __name__ == "__main__":
    gc.threshold(2000)  # a collection in the middle of a parse must change nothing
    with open("cases") as file:
        for line in file:
            kind, *pieces = line.split()
            print(json.dumps(outcomes(kind, [bytes.fromhex(piece) for piece in pieces])))
