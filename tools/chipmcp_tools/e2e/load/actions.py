"""The actions of the mixed load that every board takes. None touches a part or the user's tools."""

import json

from chipmcp_tools.client import MODERN, SESSION, Client, Json, brief, expect, require, text_of
from chipmcp_tools.client.conversations import (
    UPDATED,
    about_task,
    answer_to,
    start_task,
    task_text,
    watch,
)
from chipmcp_tools.e2e.device import GET_STATUS, LOG, PROMPT, SENSORS, STATUS, SYSTEM, error_data_of
from chipmcp_tools.e2e.load.scene import Scene
from chipmcp_tools.e2e.verdicts import expect_among
from chipmcp_tools.gateway.names import portable

LISTINGS = {  # a method: the member that holds the list, and a name in it
    "tools/list": ("tools", portable(GET_STATUS)),
    "resources/list": ("resources", "device.status"),
    "resources/templates/list": ("resourceTemplates", "device.sensor"),
    "prompts/list": ("prompts", PROMPT),
}
LONGEST_PADDING = 1500  # with its envelope, just under a board's limit of 2,048 bytes


def read_status(scene: Scene, client: Client) -> None:
    scene.check(client.read_json(STATUS))


def call_status(scene: Scene, client: Client) -> None:
    _check_status(scene, client.text(GET_STATUS))


def read_others(scene: Scene, client: Client) -> None:
    reading = client.read_json(uri := SENSORS.format(id="heap"))
    require(reading["uri"] == uri and reading["value"] > 0, f"{uri} is {brief(reading)}")
    scene.health.observe(client.read_json(SYSTEM))
    require(isinstance(client.read_json(LOG), list), f"{LOG} is not a list")


def list_things(scene: Scene, client: Client) -> None:
    method = scene.dice.choice(list(LISTINGS))
    member, known = LISTINGS[method]
    entries = client.listing(method, member)
    expect_among(method, [entry["name"] for entry in entries], known)
    require(entries == scene.listings.setdefault(method, entries), f"{method} has changed")


def get_prompt(scene: Scene, client: Client) -> None:
    (message,) = client.result("prompts/get", name=PROMPT)["messages"]
    require(message["content"]["text"], "the prompt is empty")


def all_at_once(scene: Scene, client: Client) -> None:
    """Three long replies and a short one are under way together, which tries the network most."""
    everyone = [*scene.clients, scene.panel.client]
    requests = [
        each.message("tools/call", name=GET_STATUS)
        if each is client
        else each.message("tools/list")
        for each in everyone
    ]
    connections = [each.send(request) for each, request in zip(everyone, requests)]
    for each, request, connection in zip(everyone, requests, connections):
        result = each.outcome(request, each.receive(connection))
        if each is client:
            _check_status(scene, text_of(result))
        else:
            require(result["tools"], "tools/list is empty")


def unknown_names(scene: Scene, client: Client) -> None:
    """Each is new, so a server that remembered names would grow."""
    name = "x%x" % scene.dice.getrandbits(60)
    error_data_of(client, -32602, "tools/call", name=name, arguments={name: name})
    error_data_of(client, -32601, name)
    missing = -32602 if client.era == "modern" else -32002
    error_data_of(client, missing, "resources/read", uri=SENSORS.format(id=name))


def broken_json(scene: Scene, client: Client) -> None:
    whole = json.dumps(client.message("tools/call", name=GET_STATUS)).encode()
    reply = client.post(whole[: scene.dice.randrange(1, len(whole))])
    expect(
        "the answer to broken JSON", [reply.status, reply.json()["error"]["code"]], [400, -32700]
    )


def batch(scene: Scene, client: Client) -> None:
    if client.era == "modern":  # which has no batches
        expect_among("the revisions", client.result("server/discover")["supportedVersions"], MODERN)
        return
    pings = [client.message("ping") for _ in range(scene.dice.randint(1, 16))]
    replies = [{"jsonrpc": "2.0", "id": ping["id"], "result": {}} for ping in pings]
    expect("the reply to a batch", client.post(pings).json(), replies)


def large_body(scene: Scene, client: Client) -> None:
    padding = "x" * scene.dice.randint(500, LONGEST_PADDING)
    _check_status(scene, client.text(GET_STATUS, padding=padding))


def chunked_body(scene: Scene, client: Client) -> None:
    visitor = scene.visitor("bare")
    ping, size = visitor.message("ping"), scene.dice.randint(1, 40)
    text = json.dumps(ping).encode()
    pieces = [text[start : start + size] for start in range(0, len(text), size)] + [b""]
    body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    reply = visitor.post(body, {"Transfer-Encoding": "chunked"})
    expect("the result of a chunked ping", visitor.outcome(ping, reply), {})


def refused(scene: Scene, client: Client) -> None:
    cases = [
        (404, {SESSION: "00" * 20, "MCP-Protocol-Version": "2025-11-25"}),
        (413, {"Content-Length": "100000000"}),
    ]
    if scene.is_closed:
        cases.append((401, {"Authorization": "Bearer not-the-token"}))
    status, headers = scene.dice.choice(cases)
    reply = scene.visitor("bare").post(b"", headers)
    expect(f"the status for {brief(headers)}", reply.status, status)
    expect_among("the refusal", reply.json(), "error")


def notify(scene: Scene, client: Client) -> None:
    scene.touch(client)


def reload_panel(scene: Scene, client: Client) -> None:
    scene.panel.open()


def poll_panel(scene: Scene, client: Client) -> None:
    scene.panel.poll()


def update_panel(scene: Scene, client: Client) -> None:
    scene.panel.follow_news()


def abandon_session(scene: Scene, client: Client) -> None:
    result = scene.visitor("session").result("resources/subscribe", uri=STATUS)
    expect("the result of subscribing", result, {})


def end_session(scene: Scene, client: Client) -> None:
    visitor = scene.visitor("session")
    visitor.result("logging/setLevel", level="debug")
    expect("the status of DELETE", visitor.http("DELETE").status, 200)
    expect("the status after DELETE", visitor.request("ping").status, 404)


def abandon_stream(scene: Scene, client: Client) -> None:
    with watch(_visitor_that_hears(scene, client), STATUS) as news:
        scene.touch(client)
        news.gather(UPDATED)


def finish_task(scene: Scene, client: Client) -> None:
    _check_status(scene, task_text(client, start_task(client, GET_STATUS)))


def cancel_task(scene: Scene, client: Client) -> None:
    task = start_task(client, GET_STATUS, __simulateWorkMs=10_000)
    about_task(client, "tasks/cancel", taskId=task)
    expect("the task's status", about_task(client, "tasks/get", taskId=task)["status"], "cancelled")


def abandon_task(scene: Scene, client: Client) -> None:
    start_task(client, GET_STATUS, __simulateWorkMs=1)


def answer_question(scene: Scene, client: Client) -> None:
    roots = {"roots": [{"uri": "file:///%d" % scene.dice.getrandbits(30)}]}
    text = answer_to(_visitor_that_hears(scene, client), "self.server.roots_list", roots)
    expect("what the board heard", json.loads(text), roots)


def abandon_question(scene: Scene, client: Client) -> None:
    visitor = _visitor_that_hears(scene, client)
    reply = visitor.request("tools/call", name="self.server.elicitation_request")
    first: Json = (reply.message() or {}) if reply.is_stream else reply.json()
    asked = list(first["result"]["inputRequests"].values()) if "result" in first else [first]
    expect("the question", [each.get("method", each) for each in asked], ["elicitation/create"])


def _visitor_that_hears(scene: Scene, like: Client) -> Client:
    """A bare client can be sent nothing but replies."""
    return scene.visitor("modern" if like.era == "modern" else "session")


def _check_status(scene: Scene, text: str) -> None:
    status = json.loads(text)
    expect_among("the status", status, "name")
    scene.check(status.get("audio", {}) | status.get("screen", {}))


SHARES = {
    read_status: 100,
    call_status: 100,
    read_others: 20,
    list_things: 30,
    get_prompt: 10,
    all_at_once: 15,
    unknown_names: 15,
    broken_json: 10,
    batch: 10,
    large_body: 10,
    chunked_body: 10,
    refused: 10,
    reload_panel: 2,
    poll_panel: 10,
    update_panel: 40,
    abandon_session: 20,
    end_session: 5,
    finish_task: 10,
    cancel_task: 10,
    abandon_task: 10,
}
BUILTIN_SHARES = {notify: 15, abandon_stream: 5, answer_question: 10, abandon_question: 10}
