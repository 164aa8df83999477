# pyright: reportAttributeAccessIssue=false
"""The device's end of the link to the simulator, on either interpreter. See ../remote.py.

Every stand-in is a Proxy here. The start-up code sets `pipe`, `libc` and `schedule`. Each global
and each new name here comes out of the device's heap, so there are few of both.
"""

import _thread
import json
import time  # here, since an import searches the flash, which a thread must not

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

pipe: "Any" = None
libc: "Any" = None  # sigsetmask and pthread_kill
schedule: "Any" = None
interruptible = True
main = _thread.get_ident()
lock = _thread.allocate_lock()
count = 0
calling = dispatching = rung = False
last = None  # the method looked up last, which a loop need not ask about again
queue = []  # callbacks that came due at a bad moment
known = {}  # classes, and interrupt handlers, by their owner's number


class Proxy:
    _ref = 0
    module: "Any" = None  # a built-in module, which answers in the simulator's place

    def __init__(self, *args: "Any", **kwargs: "Any") -> None:
        call(self, "__init__", args, kwargs)

    def __call__(self, *args: "Any", **kwargs: "Any") -> "Any":
        return call(self, "__call__", args, kwargs)

    def __getattr__(self, name: str) -> "Any":
        global last
        if self.module:
            return getattr(self.module, name)
        if last != (self._ref, name):
            value = call(self, "__getattr__", (name,))
            if value is not Proxy:  # which is how the simulator says "a method"
                return value
            last = self._ref, name
        return bound_method(self, name)

    def __getitem__(self, key: "Any") -> "Any":
        return call(self, "__getitem__", (key,))

    def __setitem__(self, key: "Any", value: "Any") -> None:
        call(self, "__setitem__", (key, value))

    def __len__(self) -> int:
        return call(self, "__len__")

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return call(self, "__repr__")


board = object.__new__(Proxy)


def bound_method(self: Proxy, name: str) -> "Any":
    """Not in Proxy, whose methods may have no functions inside them. See freeze.py."""
    return lambda *args, **kwargs: call(self, name, args, kwargs)


def call(self: Proxy, name: str, args: "Any" = (), kwargs: "Any" = ()) -> "Any":
    global count, calling
    extras = []
    request = [self._ref, name, pack(args, extras)]
    for key in kwargs:
        request.append((key, pack(kwargs[key], extras)))
    on_main = _thread.get_ident() == main
    try:
        if on_main:
            calling = True
        libc[0](2)  # the mask of SIGINT. Ctrl-C waits, or it could cut a request in half
        with lock:
            count = (count + 1) % 10000
            mark = b"#%d " % count
            pipe.write(mark + json.dumps(request).encode() + b"\n")
            for extra in extras:
                if not callable(extra):
                    pipe.write(extra)
            line = b""
            while not line.startswith(mark):  # skips what a MemoryError left unread
                line = pipe.readline() or libc[1](main, 9)
        reply = json.loads(line[len(mark) :])
        if name == "deinit":
            known.pop(self._ref, None)
        elif not isinstance(reply, list):
            if name == "__init__":
                self._ref = reply
            if extras and callable(extras[0]):
                known[self._ref] = extras[0], self
    finally:
        try:
            libc[0](0)  # first, or a callback could slip in and swallow a waiting Ctrl-C
        finally:
            if on_main:
                calling = False
    if queue and on_main:
        schedule(run, queue.pop(0))
    return unpack(reply, extras)


def pack(value: "Any", buffer: list) -> "Any":
    if value is None or isinstance(value, (int, bool, str)):
        return value
    if isinstance(value, Proxy):
        return "_ref", value._ref
    if isinstance(value, (list, tuple)):
        items = []
        for item in value:
            items.append(pack(item, buffer))
        return "list", items
    if isinstance(value, (bytes, bytearray, memoryview)):
        buffer.append(value)
        return "bytes", len(value) * getattr(value, "itemsize", 1)
    if callable(value):
        buffer.append(value)
        return "callable", 0
    return type(value).__name__, str(value)


def unpack(value: "Any", buffer: list) -> "Any":
    if not isinstance(value, list):
        return value
    import builtins

    kind, items = value[0], []
    for item in value[1:]:
        items.append(unpack(item, buffer))
    if kind == "_ref":
        proxy = object.__new__(items[0] or Proxy)
        proxy._ref = items[1]
        return proxy
    if kind == "function":
        return Proxy
    if kind == "type":
        number, name, base, members = items
        if number not in known:
            made = type(name, (getattr(builtins, base, Proxy),), {})
            for key in members:
                setattr(made, key, members[key])  # which keeps no string object for the key
            known[number] = made
        return known[number]
    if kind == "throw":
        raise (items[0] or getattr(builtins, items[1]))(*items[2])
    if kind == "sleep":
        return time.sleep(items[0])
    if kind == "write":
        buffer[items[0]][:] = items[1]
        return None
    if kind == "pop":
        return items.pop()
    if kind == "bytes":
        return bytes.fromhex(items[0])
    return getattr(builtins, kind)(items)  # list, tuple, bytearray or dict


def run(callback: "tuple | None") -> None:
    """Run a function on its argument, or with None the next interrupt's handler.

    Never amid a call, which on a chip is one step in C.
    """
    global dispatching, rung
    if calling or dispatching:
        queue.append(callback)
        return
    dispatching = True
    try:
        if not callback:
            rung = False
            callback = known.get(call(board, "next"))
        if callback:
            callback[0](callback[1])
    finally:
        dispatching = False
    if queue:
        schedule(run, queue.pop(0))


def kbd_intr(value: int) -> None:
    global interruptible
    interruptible = value >= 0
    call(board, "kbd_intr", (value,))


def wait(file: "Any", function: "Any") -> None:
    """A thread that stands for the interrupt lines. It schedules `run` with `function`."""
    global rung
    note = bytearray(1)
    while file.readinto(note):
        if note[0] == 3:
            with lock:  # so that none can arrive once a call has followed `interruptible = False`
                if interruptible:
                    libc[1](main, 2)
            continue
        if function and not rung:
            try:
                rung = True
                function(run, None)
            except Exception:  # the queue is full, and the simulator will ring again
                rung = False
        libc[1](main, 28)  # SIGWINCH ends a blocking system call
    libc[1](main, 9)  # the simulator is gone


def collect(items: "Any") -> None:
    """The handler of interrupt 0, with which the simulator asks for the heap and the sockets."""
    import gc

    gc.collect()
    used, free, opened = gc.mem_alloc(), gc.mem_free(), 0
    for held in items:
        opened += bool(held) and held.fileno() >= 0
    call(board, "stat", (used, free, opened))
