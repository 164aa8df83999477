# pyright: reportAttributeAccessIssue=false
"""The device's end of the link to the simulator, on either interpreter. See ../remote.py.

Every stand-in is a Proxy here. The start-up code sets `pipe`, `libc` and `schedule`. It then moves
the globals out of the device's heap, so one that is assigned later may hold only a bool.

A chip runs a timer's callback, and that callback sets a pin, with the heap locked or full. So
all from `wait` to `run`, `method` and `exchange` allocates nothing. For `wait` that is vital: the
unix port has no interpreter lock, and a collection in that thread would race the program.
"""

import _thread
import json
import time  # here, since an import searches the flash, which a thread must not
from array import array
from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

pipe: "Any" = None
libc: "Any" = None  # sigsetmask and pthread_kill
schedule: "Any" = None
collector: "Any" = None  # pthread_mutex_lock, pthread_mutex_unlock and the collector's mutex
interruptible = True
main = _thread.get_ident()
lock = _thread.allocate_lock()  # held for an exchange
running = _thread.allocate_lock()  # held for a callback
header = array("i", b"\0\0\0\0\0\0\0\0")  # of a reply
calling = False  # the main thread is in what on a chip is one step in C
rung = False  # `run` is scheduled
deferred = False  # `run` came at a bad moment
last = [0, ""]  # the method looked up last, which a loop need not ask about again
queue = deque((), 16)  # what the program has scheduled: each function, then its argument
known = {}  # classes and interrupt handlers, by owner's number; the watchdog at -1, dupterm at -2
print = print  # the real one, which allocates nothing, whatever terminal.py puts in its place


class Proxy:
    _ref = 0
    module: "Any" = None  # a built-in module, which answers in the simulator's place

    def __init__(self, *args: "Any", **kwargs: "Any") -> None:
        call(self, "__init__", args, kwargs)

    def __call__(self, *args: "Any", **kwargs: "Any") -> "Any":
        return call(self, "__call__", args, kwargs)

    def __getattr__(self, name: str) -> "Any":
        if self.module:
            return getattr(self.module, name)
        if last != [self._ref, name]:
            value = call(self, "__getattr__", (name,))
            if value is not Proxy:  # which is how the simulator says "a method"
                return value
            last[:] = [self._ref, name]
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


def method(self: Proxy, args: "Any" = ..., *, name: str = "") -> "Any":
    """A method of one argument or none. start.py gives classes a copy for each quick `name`."""
    if args is ...:
        return exchange(self, name, None, ())
    if type(args) is int or type(args) is bool:
        return exchange(self, name, int(args), ())
    return call(self, name, (args,))


def WDT(id: int = 0, timeout: int = 5000) -> Proxy:
    """A function, since making an instance allocates and the chip's one watchdog does not."""
    if id != 0:
        raise ValueError
    method(known[-1], timeout, name="_start")
    return known[-1]


def call(self: Proxy, name: str, args: "Any" = (), kwargs: "Any" = ()) -> "Any":
    extras = []
    request = [pack(args, extras)]
    for key in kwargs:
        request.append((key, pack(kwargs[key], extras)))
    return exchange(self, name, json.dumps(request), extras)


def exchange(self: "Any", name: str, value: "Any", buffer: "Any") -> "Any":
    """Send a request and return its answer. `buffer` has its buffers and callbacks."""
    global calling
    on_main = _thread.get_ident() == main
    try:
        if on_main:
            calling = True
        libc[0](2)  # the mask of SIGINT. Ctrl-C waits, or it could cut a request in half
        with lock:
            write(self, name, value, buffer)
            reply = read()
        if name == "deinit":
            known.pop(self._ref, None)
        elif type(reply) is not list:
            if name == "__init__":
                self._ref = reply
            if buffer and callable(buffer[0]):
                known[self._ref] = buffer[0], self
    finally:
        try:
            libc[0](0)  # first, or a callback could slip in and swallow a waiting Ctrl-C
        finally:
            if on_main:
                calling = False
    if deferred and on_main:
        ring()
    return unpack(reply, buffer) if type(reply) is list else reply


def write(self: Proxy, name: str, value: "Any", buffer: "Any") -> None:
    if type(value) is bytearray:
        print(self._ref, name, "bytes", len(value), file=pipe)
        pipe.write(value)
        return
    print(self._ref, name, value, file=pipe)
    for extra in buffer:
        if not callable(extra):
            pipe.write(extra)


def read() -> "Any":
    if not pipe.readinto(header):
        libc[1](main, 9)  # the simulator is gone
    size = header[0]
    if size == -2:
        return bytes(read_all(header[1]))
    if size <= 0:
        return None if size else header[1]
    return json.loads(read_all(size))


def read_all(size: int) -> bytearray:
    try:
        data = bytearray(size)
    except MemoryError:
        for _ in range(size):  # or the next reply would start with this one
            pipe.readinto(header, 1)
        raise
    pipe.readinto(data)
    return data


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
            bases = (getattr(builtins, base, Proxy),)
            if base == "IOBase":  # only a class's first base can make it a stream
                bases = __import__("io").IOBase, Proxy
            made = type(name, bases, {})
            for key in members:
                setattr(made, key, members[key])  # which keeps no string object for the key
            known[number] = made
        return known[number]
    if kind == "throw":
        raise (items[0] or getattr(builtins, items[1]))(*items[2])
    if kind == "sleep":
        return sleep(*items)
    if kind == "write":
        buffer[items[0]][:] = items[1]
        return None
    if kind == "pop":
        return items.pop()
    if kind == "bytes":
        return bytes.fromhex(items[0])
    return getattr(builtins, kind)(items)  # list, tuple, bytearray or dict


def sleep(value: float, block: bool, step: float) -> None:
    """Take as long as the hardware does. With `block`, this thread runs no callbacks meanwhile.

    With a `step`, a thread other than the main one looks for callbacks that often.
    """
    global calling
    if _thread.get_ident() != main:
        while step and value > step and not block:
            run(None)
            time.sleep(step)
            value -= step
        time.sleep(value)
        return
    try:
        calling = block
        time.sleep(value)
    finally:
        calling = False
    ring()


def ring() -> None:
    """Schedule `run`, but never twice, since a full queue would raise."""
    global rung, deferred
    deferred = False
    if not rung:
        rung = True
        schedule(run, None)


def run(value: None) -> None:
    """Run the next interrupt's handler, and the next function that the program has scheduled."""
    global rung, deferred
    on_main = _thread.get_ident() == main
    if on_main:
        rung = False
    if (on_main and calling) or not running.acquire(False):
        deferred = True
        return
    try:
        handler = known.get(exchange(board, "next", int(on_main), ()))
        if handler:
            handler[0](handler[1])
        if on_main and len(queue) > 1:
            queue.popleft()(queue.popleft())
    finally:
        running.release()
        if on_main and (deferred or queue):
            ring()


def push(function: "Any", value: "Any") -> None:
    """The program's `micropython.schedule`."""
    if len(queue) == 16:
        raise RuntimeError("schedule queue full")
    with lock:  # so that another thread's pair cannot come between
        queue.append(function)
        queue.append(value)
    ring()


def kbd_intr(value: int) -> None:
    global interruptible
    interruptible = value >= 0
    call(board, "kbd_intr", (value,))


def wait(file: "Any", buffer: bytearray, function: "Any") -> None:
    """A thread that stands for the interrupt lines. It calls `function` for each."""
    while file.readinto(buffer):
        if buffer[0] == 3:
            with lock:  # so that none can arrive once a call has followed `interruptible = False`
                if interruptible:
                    libc[1](main, 2)
        else:
            function()
    libc[1](main, 9)  # the simulator is gone


def interrupt() -> None:
    """Schedule `run`, and end any blocking system call with SIGWINCH.

    Never amid a collection: the signal would end its wait for the other threads to mark their
    stacks, and from then on every collection could free what is in use.
    """
    ring()
    collector[0](collector[2])
    libc[1](main, 28)
    collector[1](collector[2])
