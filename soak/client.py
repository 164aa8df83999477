"""An MCP client of any era on one kept connection."""

import json
from collections.abc import Iterator
from typing import Any

from soak.connection import Connection, Json, request

ERAS = ("bare", "session", "modern")
PREFIX = "io.modelcontextprotocol/"
IDENTITY = {"name": "soak", "version": "1"}
OFFERS = {"elicitation": {}, "sampling": {}, "roots": {}}


class Client:
    """It connects when it first speaks, and again after close()."""

    def __init__(self, port: int, token: str, era: str, patience: float = 30) -> None:
        self.port, self.era, self.patience = port, era, patience
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.capabilities: Json = dict(OFFERS)
        self.kept: Connection | None = None
        self.sent = self.last_id = 0
        if era != "bare":
            self.headers["Accept"] = "application/json, text/event-stream"
        if era == "modern":
            self.headers["MCP-Protocol-Version"] = "2026-07-28"

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self.kept:
            self.kept.close()
        self.kept = None

    def http(
        self, verb: str, body: bytes = b"", /, path: str = "/mcp", **headers: str
    ) -> Connection:
        """In a header's name, `_` stands for `-`."""
        if self.kept and self.kept.ends:
            self.close()
        self.kept = self.kept or Connection(self.port, self.patience)
        self.sent += 1
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.kept.exchange(request(verb, path, self.headers | named, body))

    def message(self, method: str, /, **params: Any) -> Json:
        self.last_id += 1
        if self.era == "modern":
            params["_meta"] = params.get("_meta", {}) | {
                PREFIX + "protocolVersion": "2026-07-28",
                PREFIX + "clientInfo": IDENTITY,
                PREFIX + "clientCapabilities": self.capabilities,
            }
        return {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}

    def post(self, message: Any, **headers: str) -> Connection:
        return self.http("POST", json.dumps(message, separators=(",", ":")).encode(), **headers)

    def begin(self, method: str, /, **params: Any) -> Iterator[Any]:
        """Send a request. Return its messages, which end with the reply."""
        mirrored = {}
        if self.era == "session" and method != "initialize":
            self.initialize()
        if self.era == "modern":
            mirrored["Mcp_Method"] = method
            if name := params.get("name") or params.get("uri") or params.get("taskId"):
                mirrored["Mcp_Name"] = name
        return self.post(self.message(method, **params), **mirrored).messages()

    def initialize(self) -> None:
        if "MCP-Session-Id" not in self.headers:
            version = "2025-11-25"
            self.result(
                "initialize", protocolVersion=version, capabilities=OFFERS, clientInfo=IDENTITY
            )
            assert self.kept
            self.headers["MCP-Session-Id"] = self.kept.headers["mcp-session-id"]
            self.headers["MCP-Protocol-Version"] = version

    def outcome(self, messages: Iterator[Any], member: str = "result") -> Json:
        *_, reply = messages
        assert member in reply and reply.get("id") == self.last_id, reply
        return reply[member]

    def result(self, method: str, /, **params: Any) -> Json:
        return self.outcome(self.begin(method, **params))

    def error(self, method: str, /, **params: Any) -> int:
        return self.outcome(self.begin(method, **params), "error")["code"]

    def call(self, tool: str, /, **arguments: Any) -> str:
        return text_of(self.result("tools/call", name=tool, arguments=arguments))

    def read(self, uri: str) -> str:
        (content,) = self.result("resources/read", uri=uri)["contents"]
        assert content["uri"] == uri, content
        return content["text"]

    def twin(self) -> "Client":
        """The same client, on a second connection."""
        if self.era == "session":
            self.initialize()
        twin = Client(self.port, "", self.era, self.patience)
        twin.headers = self.headers
        return twin

    def watch(self, uri: str, **headers: str) -> Iterator[Any]:
        """Subscribe, and give this connection over to the notifications."""
        if self.era == "modern":
            wanted = {"resourceSubscriptions": [uri]}
            messages = self.begin("subscriptions/listen", notifications=wanted)
            first = next(messages)
            assert first.get("params", {}).get("notifications") == wanted, first
            return messages
        self.result("resources/subscribe", uri=uri)
        stream = self.http("GET", **headers)
        assert stream.status == 200, stream.body()
        return stream.messages()

    def answer_to(self, tool: str, answer: Json) -> str:
        """Call a tool that asks one question, answer that, and return the tool's text."""
        messages = self.begin("tools/call", name=tool)
        if self.era == "modern":
            asked = self.outcome(messages)
            assert asked["resultType"] == "input_required", asked
            answers = dict.fromkeys(asked["inputRequests"], answer)
            state = asked["requestState"]
            messages = self.begin(
                "tools/call", name=tool, requestState=state, inputResponses=answers
            )
        else:
            question = next(messages)
            assert "method" in question, question
            with self.twin() as twin:
                taken = twin.post({"jsonrpc": "2.0", "id": question["id"], "result": answer})
                assert taken.status == 202, taken.body()
        return text_of(self.outcome(messages))

    def start_task(self, tool: str, /, **arguments: Any) -> str:
        if self.era != "modern":
            return self.result("tools/call", name=tool, arguments=arguments, task={})["task"][
                "taskId"
            ]
        return self.about_task("tools/call", name=tool, arguments=arguments)["taskId"]

    def about_task(self, method: str, /, **params: Any) -> Json:
        self.capabilities = OFFERS | {"extensions": {PREFIX + "tasks": {}}}
        try:
            return self.result(method, **params)
        finally:
            self.capabilities = dict(OFFERS)

    def task_text(self, key: str) -> str:
        if self.era != "modern":
            return text_of(self.result("tasks/result", taskId=key))
        for _ in range(10_000):
            if (task := self.about_task("tasks/get", taskId=key))["status"] != "working":
                assert task["status"] == "completed", task
                return text_of(task["result"])
        raise TimeoutError("the task never ends")


def text_of(result: Json) -> str:
    assert not result.get("isError"), result
    return "".join(block.get("text", "") for block in result["content"])
