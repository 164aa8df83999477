"""A small blocking MCP client that shows tests exactly what crossed the socket."""

import http.client
import itertools
import json
import socket
import time

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"
BOTH = "application/json, text/event-stream"


def strict_json(data):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(data.decode("utf-8"), parse_constant=refuse)


def text_of(result):
    return "".join(block["text"] for block in result["content"])


def eventually(condition, seconds=10):
    """Return the first true value of condition(), or fail."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class Reply:
    """One HTTP response, JSON or an event stream, on a connection of its own."""

    def __init__(self, connection):
        self.connection = connection
        self.response = connection.getresponse()
        self.status = self.response.status
        self.headers = self.response.headers
        self.is_stream = self.headers.get("Content-Type") == "text/event-stream"
        if not self.is_stream:
            self.body = self.response.read()
            self.close()

    def event(self):
        """The fields of the next event, with a comment under "". None at the stream's end."""
        fields = {}
        while line := self.response.readline():
            if line == b"\n":
                return fields
            name, _, value = line.decode().rstrip("\n").partition(":")
            fields[name] = value.removeprefix(" ")
        return None

    def message(self):
        """The next JSON-RPC message on the stream. None at its end."""
        while (event := self.event()) is not None:
            if event.get("data") and event.get("event") != "endpoint":
                return strict_json(event["data"].encode())
        return None

    def messages(self):
        if not self.is_stream:
            return [strict_json(self.body)]
        messages = list(iter(self.message, None))
        self.close()
        return messages

    def json(self):
        return self.messages()[-1]

    def close(self):
        self.response.close()
        self.connection.close()


class Wire:
    """Sends bare requests, until initialize() or modern() picks an era."""

    def __init__(self, port, path="/mcp_server", token=None):
        self.port, self.path = port, path
        self.headers = {"Content-Type": "application/json"}
        if token:
            self.headers["Authorization"] = f"Bearer {token}"
        self.meta = None
        self.ids = itertools.count(1)

    def initialize(self, version="2025-11-25", **capabilities):
        self.headers["Accept"] = BOTH
        client = {"name": "wire", "version": "1"}
        reply = self.request(
            "initialize", protocolVersion=version, capabilities=capabilities, clientInfo=client
        )
        self.headers["MCP-Session-Id"] = reply.headers["MCP-Session-Id"]
        self.headers["MCP-Protocol-Version"] = version
        return self

    def modern(self, **capabilities):
        self.headers |= {"Accept": BOTH, "MCP-Protocol-Version": MODERN}
        self.meta = {
            META + "protocolVersion": MODERN,
            META + "clientInfo": {"name": "wire", "version": "1"},
            META + "clientCapabilities": capabilities,
        }
        return self

    def begin(self, verb, body=None, headers=None, path=None):
        """Send a request and return its connection. A header set to None is left out."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)
        merged = self.headers | (headers or {})
        sent = {name: value for name, value in merged.items() if value is not None}
        connection.request(verb, path or self.path, body, sent)
        return connection

    def http(self, verb, body=None, headers=None, path=None):
        return Reply(self.begin(verb, body, headers, path))

    def post(self, message, headers=None):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        return self.http("POST", body, headers)

    def start(self, method, /, headers=None, **params):
        """Send a JSON-RPC request without waiting. Pass the result to Reply."""
        mirrored = {}
        if self.meta:
            params["_meta"] = self.meta | params.get("_meta", {})
            name = params.get("name") or params.get("uri") or params.get("taskId")
            mirrored = {"Mcp-Method": method, "Mcp-Name": name}
        self.last_id = next(self.ids)
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        return self.begin("POST", json.dumps(message).encode(), mirrored | (headers or {}))

    def request(self, method, /, headers=None, **params):
        return Reply(self.start(method, headers, **params))

    def result(self, method, /, **params):
        message = self.request(method, **params).json()
        assert "result" in message, message
        return message["result"]

    def error(self, method, /, **params):
        message = self.request(method, **params).json()
        assert "error" in message, message
        return message["error"]

    def call(self, tool, /, **arguments):
        return self.result("tools/call", name=tool, arguments=arguments)

    def read(self, uri):
        return self.result("resources/read", uri=uri)["contents"][0]

    def notify(self, method, /, **params):
        return self.post({"jsonrpc": "2.0", "method": method, "params": params})

    def answer(self, question, result):
        return self.post({"jsonrpc": "2.0", "id": question["id"], "result": result})

    def stream(self, last_event_id=None):
        headers = {"Accept": "text/event-stream", "Last-Event-ID": last_event_id}
        return self.http("GET", headers=headers)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), 20)
