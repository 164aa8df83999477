"""Runs a server program unchanged, over any transport, and answers commands on a UDP port."""

import asyncio
import gc
import os
import socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def mark() -> int:
    os.unsetenv("PROBE")  # nothing else calls this, so valgrind can close its count here
    return gc.mem_alloc()


def stop_collecting() -> None:
    gc.collect()
    gc.disable()


commands = {"mark": mark, "stop_collecting": stop_collecting}


def _answer(control: "Any", woken: "Any") -> "Any":
    while True:
        yield asyncio.core._io_queue.queue_read(control)
        woken()
        line, asker = control.recvfrom(64)
        name, *arguments = line.decode().split()
        control.sendto(str(commands[name](*arguments)).encode(), asker)


def _replace_http(transport: str) -> None:
    import chipmcp.http

    serve = chipmcp.http.serve
    if transport == "websocket":
        chipmcp.http.serve = lambda server, **options: serve(
            server, **dict(options, websocket=True)
        )
    else:
        other = __import__("chipmcp." + transport, None, None, ("serve",))
        chipmcp.http.serve = lambda server, **_: other.serve(server)


def run(woken: "Any" = int) -> None:
    port, program, transport = os.getenv("PROBE").split()
    control = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    control.bind(socket.getaddrinfo("127.0.0.1", int(port))[0][-1])
    asyncio.create_task(_answer(control, woken))
    if transport != "http":
        _replace_http(transport)
    __import__(program)


if __name__ == "__main__":
    run()
