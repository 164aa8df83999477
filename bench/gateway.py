"""`python -m bench.gateway`: the gateway in front of 50 boards, 10 of them offline.

Forty boards are real simulators. Of the offline ten, five refuse connections and five accept them
and never answer. One thin client makes the same 2026-07-28 call straight to a board and through the
gateway, in turn, on kept connections, and goes round all forty boards.
"""

import argparse
import contextlib
import http.client
import itertools
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from chipmcp_tools.program import free_port

Json = dict[str, Any]
Exchange = Callable[[Json], bytes]

CHIPMCP = [sys.executable, "-m", "chipmcp_tools"]
REVISION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
TOOL = "self_audio_speaker_set_volume"
IDS = itertools.count(1)


def timed(exchange: Exchange, method: str, **params: Any) -> tuple[float, Json]:
    """Milliseconds until the whole reply has come, and its result."""
    message = {"jsonrpc": "2.0", "id": next(IDS), "method": method, "params": params}
    params["_meta"] = META
    began = time.perf_counter()
    reply = exchange(message)
    return (time.perf_counter() - began) * 1000, json.loads(reply)["result"]


def call(exchange: Exchange, name: str, succeeds: bool = True) -> float:
    elapsed, result = timed(exchange, "tools/call", name=name, arguments={"volume": 50})
    if bool(result.get("isError")) == succeeds:
        raise RuntimeError(f"{name} gave {result}")
    return elapsed


def over_http(port: int) -> Exchange:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def exchange(message: Json) -> bytes:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": REVISION,
            "Mcp-Method": message["method"],
        }
        if "name" in message["params"]:
            headers["Mcp-Name"] = message["params"]["name"]
        connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
        return connection.getresponse().read()

    return exchange


def over_stdio(process: Any) -> Exchange:
    def exchange(message: Json) -> bytes:
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
        return process.stdout.readline()

    return exchange


@contextlib.contextmanager
def chipmcp(folder: Path, *arguments: object, **options: Any) -> Iterator[subprocess.Popen[Any]]:
    kept = {key: value for key, value in os.environ.items() if not key.startswith("CHIPMCP_")}
    with subprocess.Popen(
        [*CHIPMCP, *map(str, arguments)],
        cwd=folder,
        env=kept | {"CHIPMCP_CONFIG_DIR": str(folder)},
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def await_port(port: int, process: subprocess.Popen[Any]) -> None:
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise RuntimeError(f"nothing came to listen on port {port}")


def start_simulator(stack: contextlib.ExitStack, folder: Path) -> int:
    port = free_port()
    arguments = "sim", "--port", port, "--state", folder / str(port)
    await_port(port, stack.enter_context(chipmcp(folder, *arguments, stdout=subprocess.DEVNULL)))
    return port


def megabytes(process: subprocess.Popen[Any]) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def report(label: str, samples: list[float]) -> None:
    slow = statistics.quantiles(samples, n=20, method="inclusive")[-1]
    print(f"  {label:34}{statistics.median(samples):8.2f} ms   (95%: {slow:.2f})")


def measure(
    folder: Path, online: dict[str, int], offline: dict[str, int], use_http: bool, calls: int
) -> None:
    boards = [f"{name}={port}" for name, port in (online | offline).items()]
    port, began = free_port(), time.perf_counter()
    options = ["--most-tools", 10_000, *(["--http", port] if use_http else [])]
    with chipmcp(folder, "gateway", *boards, *options, stdout=subprocess.PIPE) as process:
        if use_http:
            await_port(port, process)
        gateway = over_http(port) if use_http else over_stdio(process)
        tools = timed(gateway, "tools/list")[1]["tools"]
        launch = time.perf_counter() - began
        joined = sum(tool["name"].endswith(TOOL) for tool in tools)
        print(f"Over {'HTTP' if use_http else 'stdio'}")
        print(f"  {'launch to first listing':34}{launch:8.2f} s    ({joined} boards in it)")

        direct = {name: over_http(port) for name, port in online.items()}
        pairs = [
            (call(direct[name], TOOL), call(gateway, f"{name}_{TOOL}"))
            for name in itertools.islice(itertools.cycle(online), calls + len(online))
        ][len(online) :]  # the first round opens connections
        report("call, straight to the board", [straight for straight, _ in pairs])
        report("call, through the gateway", [through for _, through in pairs])
        report("added by the gateway", [through - straight for straight, through in pairs])
        listings = [timed(gateway, "tools/list") for _ in range(30)]
        report(f"listing of {len(listings[-1][1]['tools'])} tools", [ms for ms, _ in listings])
        for kind in ("refusing", "silent"):
            names = [name for name in offline if name.startswith(kind)] * 2
            errors = [call(gateway, f"{name}_{TOOL}", succeeds=False) for name in names]
            report(f"error from a {kind} board", errors)
        print(f"  {'resident memory':34}{megabytes(process):8.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--online", type=int, default=40)
    parser.add_argument("--calls", type=int, default=2000)
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        online = {f"board{n}": start_simulator(stack, folder) for n in range(arguments.online)}
        offline = {}
        for n in range(5):
            silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            offline |= {f"refusing{n}": free_port(), f"silent{n}": silent.getsockname()[1]}
        for use_http in (False, True):
            measure(folder, online, offline, use_http, arguments.calls)
        with chipmcp(folder, "gateway", online["board0"], stdout=subprocess.PIPE) as alone:
            call(over_stdio(alone), TOOL)
            print(f"Resident memory with one board: {megabytes(alone):.1f} MB")


if __name__ == "__main__":
    main()
