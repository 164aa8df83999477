"""The simulator's end of the link to the device. See onchip/link.py.

A request is `#N [ref, method, args, *keywords]` on a line, followed by the bytes of any buffers.
The reply is `#N value`. A JSON list stands for anything that JSON lacks, and starts with its kind.
"""

import asyncio
import inspect
import json
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from chipmcp_tools.sim.standins.base import Callback, Slow, StandIn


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
                mark, _, request = line.partition(b" ")
                ref, method, args, *keywords = json.loads(request.decode(errors="replace"))
                extras: list[Any] = []
                args = await self._decode(args, reader, extras)
                kwargs = {key: await self._decode(value, reader, extras) for key, value in keywords}
                reply = self._answer(self._objects[ref], method, args, kwargs, extras)
                writer.write(b"%b %b\n" % (mark, json.dumps(reply, ensure_ascii=False).encode()))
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
            case Slow(seconds, outcome):
                return ["pop", ["sleep", seconds], self._encode(outcome)]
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
        return ["_ref", None, self.ref(value)]

    def _describe(self, kind: type) -> list:
        """A class as the device builds it: its number and its constants."""
        numbers = inspect.getmembers(kind, lambda value: isinstance(value, int))
        constants = {name: value for name, value in numbers if name.isupper()}
        number = self.ref(kind)
        return ["type", number, kind.__name__, "Proxy", constants | {"_ref": number}]
