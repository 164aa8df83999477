"""The simulator's end of the link to the device. See onchip/link.py.

A request is a line, `REF METHOD ARGUMENTS`, followed by the bytes of any buffers. The arguments are
`[args, *keywords]` in JSON, or a form that the device can write without allocating: `None` for no
arguments, an integer, or `bytes SIZE`.

A reply starts with two integers, a size and a number. A size of 0 answers with the number, and -1
with None. After -2, that number of bytes follows. Otherwise that much JSON follows, in which a list
stands for anything that JSON lacks, and starts with its kind.
"""

import asyncio
import inspect
import json
import struct
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from chipmcp_tools.sim.standins.base import Callback, Module, Slow, StandIn

THREAD_STEP_SECONDS = 0.01


@dataclass
class Namespace:
    """A module that is sent whole, so that importing a name it lacks raises ImportError."""

    name: str
    members: dict[str, Any]


class Remote:
    """The objects that one run of the device holds proxies for. Number 0 is `root`."""

    def __init__(self, root: Any, board: Any) -> None:
        self._objects = [root]
        self._refs: dict[Any, int] = {}
        self._board = board
        self.calls = 0

    def ref(self, target: Any) -> int:
        key = target._identity if isinstance(target, StandIn) else id(target)
        if inspect.ismethod(target):
            key = target
        if key not in self._refs:
            self._refs[key] = len(self._objects)
            self._objects.append(target)
        return self._refs[key]

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while (line := await reader.readline()).endswith(b"\n"):
                self.calls += 1
                ref, method, arguments = line.decode(errors="replace").split(maxsplit=2)
                args, *keywords = _parsed(arguments)
                extras: list[Any] = []
                args = await self._decode(args, reader, extras)
                kwargs = {key: await self._decode(value, reader, extras) for key, value in keywords}
                reply = self._answer(self._objects[int(ref)], method, args, kwargs, extras)
                writer.write(_framed(reply))
        except (ConnectionError, asyncio.IncompleteReadError):
            pass

    async def _decode(self, value: Any, reader: asyncio.StreamReader, extras: list) -> Any:
        match value:
            case ["_ref", ref]:
                return self._objects[ref]
            case ["list", items]:
                return [await self._decode(item, reader, extras) for item in items]
            case ["float", text]:
                return float(text)
            case ["bytes", size]:
                extras.append(bytearray(await reader.readexactly(size)))
                return extras[-1]
            case ["callable", _]:
                extras.append(Callback())
                return extras[-1]
            case ["slice", text]:
                return slice(*json.loads(f"[{text[6:-1].replace('None', 'null')}]"))
            case [str(kind), _]:
                return type(kind, (), {})()
        return value

    def _answer(self, target: Any, method: str, args: list, kwargs: dict, extras: list) -> Any:
        before = [bytes(extra) if isinstance(extra, bytearray) else extra for extra in extras]
        try:
            if method == "__init__":
                return self.ref(target(self._board, *args, **kwargs))
            if method == "__getattr__":
                if args[0].startswith("_") and not isinstance(target, SimpleNamespace):
                    raise AttributeError(args[0])
                value = getattr(target, args[0])
                return ["function"] if inspect.ismethod(value) else self._encode(value)
            result = getattr(target, method)(*args, **kwargs)
        except Exception as error:
            result = error
        filled = [
            ["write", index, self._encode(bytes(extra))]
            for index, extra in enumerate(extras)
            if extra != before[index]
        ]
        return ["pop", *filled, self._encode(result)] if filled else self._encode(result)

    def _encode(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | str():
                return value
            case bytes():
                return ["bytes", value.hex()]
            case dict():
                return ["dict", *map(self._encode, value.items())]
            case list() | tuple() | bytearray() if not hasattr(value, "_fields"):
                return [type(value).__name__, *map(self._encode, value)]
            case Slow(seconds, outcome, holds_callbacks):
                step = THREAD_STEP_SECONDS * self._board.callbacks_on_threads
                return ["pop", ["sleep", seconds, holds_callbacks, step], self._encode(outcome)]
            case BaseException():
                kind = type(value)
                own = None if kind.__module__ == "builtins" else self._encode(kind)
                name = "OSError" if isinstance(value, OSError) else kind.__name__
                return ["throw", own, name, self._encode(value.args)]
            case Namespace(name, members):
                return ["type", self.ref(value), name, "object", self._encode(members)]
            case type() if issubclass(value, Exception):
                return ["type", self.ref(value), value.__name__, "Exception", {}]
            case type():
                return self._describe(value)
            case StandIn():
                return ["_ref", self._describe(type(value)), self.ref(value)]
            case Module() if value._quick:
                return ["_ref", self._describe(type(value)), self.ref(value)]
        return ["_ref", None, self.ref(value)]

    def _describe(self, kind: type) -> list:
        """A class as the device builds it: its number and its constants."""
        numbers = inspect.getmembers(kind, lambda value: isinstance(value, int))
        if issubclass(kind, Module):  # its constants are asked for, which costs no names
            numbers = []
        constants = {name: value for name, value in numbers if name.isupper()}
        number = self.ref(kind)
        is_stream = getattr(kind, "_is_stream", False) and self._board.runtime == "micropython"
        base = "IOBase" if is_stream else "Proxy"
        return ["type", number, kind.__name__, base, constants | {"_ref": number}]


def _parsed(arguments: str) -> list:
    """A request's arguments in their JSON form."""
    if arguments.startswith("["):
        return json.loads(arguments)
    match arguments.split():
        case ["None"]:
            return [["list", []]]
        case ["bytes", size]:
            return [["list", [["bytes", int(size)]]]]
    return [["list", [int(arguments)]]]


def _framed(reply: Any) -> bytes:
    if reply is None:
        return struct.pack("ii", -1, 0)
    if type(reply) is int and abs(reply) < 2**31:
        return struct.pack("ii", 0, reply)
    if isinstance(reply, list) and reply[0] == "bytes":  # in JSON, they take five times the heap
        data = bytes.fromhex(reply[1])
        return struct.pack("ii", -2, len(data)) + data
    text = json.dumps(reply, ensure_ascii=False).encode()
    return struct.pack("ii", len(text), 0) + text
