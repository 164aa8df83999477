# pyright: reportAttributeAccessIssue=false
"""The device's end of the link to the simulator, on either interpreter. See ../remote.py.

Every stand-in is a Proxy here. The start-up code sets `pipe`, `libc` and `schedule`.
"""

import _thread
import builtins
import json
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

pipe: "Any" = None
libc: "Any" = None  # sighold, sigrelse, pthread_kill and _exit
schedule: "Any" = None
interruptible = True

_main = _thread.get_ident()
_lock = _thread.allocate_lock()
_sequence = 0
_calling = False
_dispatching = False
_deferred = []
_handlers = {}
_classes = {}


class Proxy:
    _ref = 0
    _methods = ""

    def __init__(self, *args: "Any", **kwargs: "Any") -> None:
        call(self, "__init__", args, kwargs)

    def __call__(self, *args: "Any", **kwargs: "Any") -> "Any":
        return call(self, "__call__", args, kwargs)

    def __getattr__(self, name: str) -> "Any":
        if " %s " % name in self._methods:
            return lambda *args, **kwargs: call(self, name, args, kwargs)
        return call(self, "__getattr__", (name,))


board = object.__new__(Proxy)


def call(owner: Proxy, name: str, args: "Any" = (), kwargs: "Any" = ()) -> "Any":
    global _sequence, _calling
    extras = []
    request = [owner._ref, name, _pack(args, extras)]
    for key in kwargs:
        request.append((key, _pack(kwargs[key], extras)))
    on_main = _thread.get_ident() == _main
    try:
        libc[0](2)  # Ctrl-C waits, or it could cut a request in half
        if on_main:
            _calling = True
        with _lock:
            _sequence = (_sequence + 1) % 10000
            mark = b"#%d " % _sequence
            pipe.write(mark + json.dumps(request).encode() + b"\n")
            for extra in extras:
                if not callable(extra):
                    pipe.write(extra)
            line = b""
            while not line.startswith(mark):  # skips what a MemoryError left unread
                line = pipe.readline() or libc[3](0)
        reply = json.loads(line[len(mark) :])
        if name == "deinit":
            _handlers.pop(owner._ref, None)
        elif not isinstance(reply, list):
            if name == "__init__":
                owner._ref = reply
            if extras and callable(extras[0]):
                _handlers[owner._ref] = extras[0], owner
    finally:
        if on_main:
            _calling = False
        libc[1](2)
    if _deferred and on_main:
        schedule(run_between_calls, _deferred.pop(0))
    return _unpack(reply, extras)


def _pack(value: "Any", extras: list) -> "Any":
    if value is None or isinstance(value, (int, bool, str)):
        return value
    if isinstance(value, Proxy):
        return "ref", value._ref
    if isinstance(value, (list, tuple)):
        return "list", [_pack(item, extras) for item in value]
    if isinstance(value, (bytes, bytearray, memoryview)):
        extras.append(value)
        return "bytes", len(value) * getattr(value, "itemsize", 1)
    if callable(value):
        extras.append(value)
        return "callable", 0
    return type(value).__name__, str(value)


def _unpack(value: "Any", extras: list) -> "Any":
    if not isinstance(value, list):
        return value
    kind = value[0]
    items = [_unpack(item, extras) for item in value[1:]]
    if kind == "ref":
        proxy = object.__new__(items[0] or Proxy)
        proxy._ref = items[1]
        return proxy
    if kind == "class":
        name, base, members, specials = items
        if name not in _classes:
            for special in specials:
                members[special] = _forward(special)
            base = getattr(builtins, base, Proxy)
            _classes[name] = type(name, (base,), members)
        return _classes[name]
    if kind == "raise":
        raise (items[0] or getattr(builtins, items[1]))(*items[2])
    if kind == "sleep":
        return time.sleep(items[0])
    if kind == "write":
        extras[items[0]][:] = items[1]
        return None
    if kind == "last":
        return items[-1]
    if kind == "bytes":
        return bytes.fromhex(items[0])
    return getattr(builtins, kind)(items)  # list, tuple, bytearray or dict


def _forward(name: str) -> "Any":
    return lambda self, *args: call(self, name, args)


def run_between_calls(job: tuple) -> None:
    """Run a scheduled callback, but never amid a call, which on a chip is one step in C."""
    global _dispatching
    if not (_calling or _dispatching):
        _dispatching = True
        try:
            job[0](job[1])
        finally:
            _dispatching = False
    elif job is not INTERRUPTS or job not in _deferred:
        _deferred.append(job)


def _dispatch(_: None) -> None:
    ref = call(board, "next")
    if ref == 0:
        import gc

        gc.collect()
        call(board, "report", (gc.mem_alloc(), gc.mem_free(), board.count()))
    elif ref in _handlers:
        handler, owner = _handlers[ref]
        handler(owner)


INTERRUPTS = _dispatch, None


def watch(bell: "Any", wake: "Any") -> None:
    """A thread that stands for the interrupt lines. It allocates nothing."""
    note = bytearray(1)
    while bell.readinto(note):
        if note[0] == 3:
            for _ in range(100):  # a callback would swallow the KeyboardInterrupt
                if _dispatching:
                    time.sleep(0.002)
            if interruptible:
                libc[2](_main, 2)
        else:
            if wake:
                wake()
            libc[2](_main, 28)  # SIGWINCH ends a blocking system call
    libc[3](0)  # the simulator is gone
