"""Runs one server over each transport, and reaches it with raw messages or the official client."""

import asyncio
import contextlib
import json
import os
import ssl
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import anyio
import websockets
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from mcp import Client, types
from mcp.client.sse import sse_client
from mcp.shared.message import SessionMessage

from chipmcp.transport.lines import Lines
from chipmcp_tools import program
from chipmcp_tools.serial_link import open_channel, serial_link
from support.mqtt import Mosquitto, talking
from support.sim import serial_board
from support.wire import strict_json

ANYWHERE = Path(__file__).parents[1] / "lib/transports/programs/anywhere.py"
CHANNELS = ("stdio", "serial", "websocket", "dial", "mqtt", "lines", "memory")
BIG_TEXT = "".join(f'line {number} é"\\\n' for number in range(5000))
PATIENCE = 30
ROOMY = 1 << 24

EXAMPLES = int(os.environ.get("CHIPMCP_FUZZ_EXAMPLES", 150))
seeded = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
cuts = st.lists(st.integers(1, 9) | st.integers(1, 1460), min_size=1, max_size=6)


def split(data, sizes):
    pieces = []
    while data:
        size = sizes[len(pieces) % len(sizes)]
        pieces.append(data[:size])
        data = data[size:]
    return pieces


def request(method, id=1, **params):
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    return json.dumps(message, ensure_ascii=False).encode()


def call(tool, id=1, **arguments):
    return request("tools/call", id, name=tool, arguments=arguments)


async def next_json(channel):
    return strict_json(await asyncio.wait_for(channel.receive(), PATIENCE))


async def answer_to(channel, data):
    """The text of a call's result."""
    await channel.send(data)
    return (await next_json(channel))["result"]["content"][0]["text"]


async def until(condition):
    with anyio.fail_after(PATIENCE):
        while not (value := await condition()):
            await asyncio.sleep(0.02)
    return value


def anywhere(way, runtime="micropython", port=None, **options):
    heap = "640k" if way == "memory" else program.HEAP  # a pair passes each message whole
    return program.serving(
        ANYWHERE, way, json.dumps(options), runtime=runtime, heap=heap, port=port
    )


def command_for(source, runtime, folder):
    if runtime == "cpython":
        return [sys.executable, str(source)]
    return program.prepare(source, folder)


class Frames:
    """A connection of the `websockets` library, as a channel."""

    def __init__(self, socket):
        self.socket = socket

    async def receive(self):
        with contextlib.suppress(websockets.ConnectionClosed):
            return (await self.socket.recv()).encode()
        return None

    async def send(self, data):
        await self.socket.send(data, text=True)


@contextlib.asynccontextmanager
async def endpoint(port=0, **options):
    """Waits for boards to dial. Yields its port, and a queue of their connections."""
    arrivals = asyncio.Queue()

    async def hold(socket):
        arrivals.put_nowait(socket)
        await socket.wait_closed()

    async with websockets.serve(hold, "127.0.0.1", port, **options) as server:
        yield server.sockets[0].getsockname()[1], arrivals


@contextlib.asynccontextmanager
async def sdk_streams(channel):
    async with anyio.create_task_group() as tasks:
        to_client, read = anyio.create_memory_object_stream()
        write, from_client = anyio.create_memory_object_stream()

        async def pass_up():
            with to_client, contextlib.suppress(anyio.BrokenResourceError):
                while (data := await channel.receive()) is not None:
                    message = types.jsonrpc_message_adapter.validate_json(data)
                    await to_client.send(SessionMessage(message))

        async def pass_down():
            async for each in from_client:
                text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                await channel.send(text.encode())

        tasks.start_soon(pass_up)
        tasks.start_soon(pass_down)
        yield read, write
        tasks.cancel_scope.cancel()


class Served(contextlib.ExitStack):
    """The `anywhere` program on one transport. Those that cannot be shared start on each use."""

    def __init__(self, way, runtime="micropython"):
        super().__init__()
        self.way, self.runtime = way, runtime
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        if way == "serial":
            (state := self.folder / "state").mkdir()
            program.prepare(ANYWHERE, state)
            (state / "main.py").write_text(
                "import asyncio, anywhere\nasyncio.run(anywhere.main(0, 'serial', {}))"
            )
            self.sim = self.enter_context(serial_board(self.folder, state=state))
            self.sim.wait_for("started")
            self.folder = state
        elif way == "stdio":
            self.command = [*command_for(ANYWHERE, runtime, self.folder), "0", "stdio"]
        elif way == "mqtt":
            self.broker = self.enter_context(Mosquitto(["anywhere"]))
            options = {"url": self.broker.board_url("anywhere")}
            self.folder = self.enter_context(anywhere(way, runtime, mqtt=options)).folder
        elif way != "dial":
            running = self.enter_context(anywhere(way, runtime))
            self.port, self.folder = running.port, running.folder
        self.furnish(self.folder)

    def furnish(self, folder):
        (folder / "big.txt").write_text(BIG_TEXT, encoding="utf-8")

    @contextlib.asynccontextmanager
    async def channel(self, begin=True):
        """Over MQTT, a handshake must come first. With `begin`, one has."""
        if self.way == "serial":
            async with open_channel(self.sim.serial) as caller:
                yield caller
        elif self.way == "websocket":
            async with websockets.connect(f"ws://127.0.0.1:{self.port}/mcp_server") as socket:
                yield Frames(socket)
        elif self.way == "dial":
            async with endpoint() as (port, arrivals):
                with anywhere(
                    "dial", self.runtime, dial={"url": f"ws://127.0.0.1:{port}"}
                ) as board:
                    self.furnish(board.folder)
                    yield Frames(await asyncio.wait_for(arrivals.get(), PATIENCE))
        elif self.way == "mqtt":
            async with talking(self.broker, begin=begin) as client:
                yield client
        elif self.way == "stdio":
            process = await asyncio.create_subprocess_exec(
                *self.command,
                cwd=self.folder,
                env=program.environment(self.folder),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            try:
                yield Lines(process.stdout, process.stdin, ROOMY)
            finally:
                process.kill()
                await process.wait()
        else:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            with contextlib.closing(writer):
                yield Lines(reader, writer, ROOMY)

    @contextlib.asynccontextmanager
    async def _streams(self):
        async with self.channel(begin=False) as channel, sdk_streams(channel) as streams:
            yield streams

    def client(self, mode, **options):
        """The official SDK's."""
        if self.way == "http":
            target = f"http://127.0.0.1:{self.port}/mcp_server"
        elif self.way == "sse":
            target = sse_client(f"http://127.0.0.1:{self.port}/mcp_server_sse")
        elif self.way == "serial":
            target = serial_link(self.sim.serial)
        else:
            target = self._streams()
        return Client(target, mode=mode, read_timeout_seconds=PATIENCE, **options)


def certify(folder, host="localhost"):
    """Make an authority and a certificate. Return the authority's file, and a server's context."""
    folder.mkdir(exist_ok=True)
    now, day, pem = datetime.now(UTC), timedelta(days=1), serialization.Encoding.PEM
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("authority", host)}
    issuer = x509.Name.from_rfc4514_string("CN=authority")
    extensions = x509.BasicConstraints(True, 0), x509.SubjectAlternativeName([x509.DNSName(host)])
    for (name, key), extension in zip(keys.items(), extensions):
        subject = x509.Name.from_rfc4514_string(f"CN={name}")
        serial = x509.random_serial_number()
        draft = x509.CertificateBuilder(
            issuer, subject, key.public_key(), serial, now - day, now + day
        )
        signed = draft.add_extension(extension, False).sign(keys["authority"], hashes.SHA256())
        (folder / f"{name}.pem").write_bytes(signed.public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(keys[host].private_bytes(pem, *plain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{host}.pem", folder / "key.pem")
    return str(folder / "authority.pem"), context
