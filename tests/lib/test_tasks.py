"""Tasks: those of 2025-11-25, and the 2026-07-28 extension."""

from datetime import datetime

import pytest

from support.library import (
    ASKABLE,
    RUNTIMES,
    TASKS,
    client,
    diary,
    refusal_of,
    running,
    saw,
    value_of,
)
from support.wire import META, Reply, Wire, eventually, text_of

YES = {"action": "accept", "content": {"sure": True}}


@pytest.fixture(scope="module", params=RUNTIMES)
def served(request):
    with running("workshop", request.param) as served:
        yield served


@pytest.fixture
def modern(served):
    return client(served, "modern", **TASKS, **ASKABLE)


def begin(wire, tool, wish=None, /, **arguments):
    if wire.meta:
        return wire.call(tool, **arguments)["taskId"]
    return wire.result("tools/call", name=tool, arguments=arguments, task=wish or {})["task"][
        "taskId"
    ]


def reaches(wire, id, status):
    eventually(lambda: wire.result("tasks/get", taskId=id)["status"] == status)
    return wire.result("tasks/get", taskId=id)


def test_tasks_are_advertised(served, modern):
    wire = Wire(served.port)
    assert wire.result("initialize")["capabilities"]["tasks"]["requests"] == {"tools": {"call": {}}}
    assert "tasks" not in wire.result("initialize", protocolVersion="2025-06-18")["capabilities"]
    assert modern.result("server/discover")["capabilities"]["extensions"] == TASKS["extensions"]
    support = {tool["name"]: tool.get("execution") for tool in wire.result("tools/list")["tools"]}
    assert [support[name] for name in ("gate", "chore", "work")] == [
        {"taskSupport": "optional"},
        {"taskSupport": "required"},
        None,
    ]


@pytest.mark.parametrize("era", ["bare", "session"])
def test_a_task_from_start_to_result(served, era, tag):
    wire = client(served, era)
    task = wire.result("tools/call", name="gate", arguments={"tag": tag}, task={"ttl": 60_000})[
        "task"
    ]
    id = task["taskId"]
    assert (task["status"], task["ttl"]) == ("working", 60_000)
    assert datetime.fromisoformat(task["createdAt"]) == datetime.fromisoformat(
        task["lastUpdatedAt"]
    )
    assert (
        wire.result("tasks/get", taskId=id) == task and task in wire.result("tasks/list")["tasks"]
    )
    waiting = wire.start("tasks/result", taskId=id)
    wire.result("open", tag=tag)
    result = Reply(waiting).json()["result"]
    assert value_of(result) == {"is_task": True}
    assert result["_meta"] == {META + "related-task": {"taskId": id}}
    assert wire.result("tasks/result", taskId=id) == result
    assert wire.result("tasks/get", taskId=id)["status"] == "completed"
    assert wire.error("tasks/cancel", taskId=id)["code"] == -32602


def test_cancelling_stops_the_handler_and_frees_whoever_waits(served, session, tag):
    id = begin(session, "gate", tag=tag)
    waiting = session.start("tasks/result", taskId=id)
    saw(served, tag, "on")
    assert session.result("tasks/cancel", taskId=id)["status"] == "cancelled"
    assert "cancelled" in Reply(waiting).json()["error"]["message"]
    saw(served, tag, "on", "off")
    assert session.result("tasks/get", taskId=id)["status"] == "cancelled"
    assert session.error("tasks/cancel", taskId=id)["code"] == -32602


def test_a_failed_task_gives_what_the_call_would_have(session):
    id = begin(session, "fail")
    assert refusal_of(session.result("tasks/result", taskId=id)) == "Too hot."
    assert session.result("tasks/get", taskId=id)["status"] == "failed"
    id = begin(session, "fail", hard=True)
    assert session.error("tasks/result", taskId=id) == {"code": -32050, "message": "Jammed"}
    assert "size" in refusal_of(session.result("tasks/result", taskId=begin(session, "fill")))


def test_a_tool_decides_whether_it_is_a_task(served, session):
    assert session.error("tools/call", name="chore")["code"] == -32601
    assert session.error("tools/call", name="work", task={})["code"] == -32601
    assert session.error("tools/call", name="chore", task=1)["code"] == -32602
    assert text_of(session.result("tasks/result", taskId=begin(session, "chore"))) == "done"
    without = client(served, "modern")
    assert without.error("tools/call", name="chore")["code"] == -32021
    assert without.error("tasks/get", taskId="x")["code"] == -32021
    assert value_of(without.call("fill", size=1)) == {"text": "x"}


def test_a_task_is_seen_only_in_its_scope(served, session, modern):
    clients = [session, client(served, "session"), Wire(served.port), modern]
    for owner in clients:
        id = begin(owner, "chore")
        for wire in clients:
            assert ("result" in wire.request("tasks/get", taskId=id).json()) == (wire is owner)
    assert len(session.result("tasks/list")["tasks"]) == 1
    assert Wire(served.port).result("tasks/get", taskId=begin(Wire(served.port), "chore"))


def test_a_sessions_stream_carries_its_tasks_logs_and_status(session, tag):
    stream = session.stream()
    id = begin(session, "gate", tag=tag, loud=True)
    session.result("open", tag=tag)
    first, _, status = (stream.message() for _ in range(3))
    assert first["params"]["_meta"] == {META + "related-task": {"taskId": id}}
    assert status["method"] == "notifications/tasks/status"
    assert status["params"] == session.result("tasks/get", taskId=id)


def test_a_tasks_question_goes_out_with_tasks_result(served, session, tag):
    id = begin(session, "motor", tag=tag)
    reaches(session, id, "input_required")
    reply = session.request("tasks/result", taskId=id)
    assert reply.is_stream, reply.body
    question = reply.message()
    assert question["params"]["_meta"] == {META + "related-task": {"taskId": id}}
    session.answer(question, YES)
    assert value_of(reply.json()["result"]) == YES
    assert diary(served, tag) == ["pulse", "after", "off"]


def test_a_task_that_expires_is_stopped_unasked(served, session, tag):
    id = begin(session, "gate", {"ttl": 300}, tag=tag)
    saw(served, tag, "on", "off")
    assert session.error("tasks/get", taskId=id)["code"] == -32602


@pytest.mark.parametrize("ttl", [10**15, -1, "long", None])
def test_no_task_lives_past_the_limit(session, ttl):
    assert session.result("tools/call", name="chore", task={"ttl": ttl})["task"]["ttl"] == 3_600_000


def test_delete_stops_the_sessions_tasks(served, session, tag):
    begin(session, "gate", tag=tag)
    saw(served, tag, "on")
    session.http("DELETE")
    saw(served, tag, "on", "off")


def test_2026_polls_and_may_listen(modern, tag):
    task = modern.call("gate", tag=tag)
    id = task["taskId"]
    assert (task["resultType"], task["status"], task["ttlMs"]) == ("task", "working", 3_600_000)
    stream = modern.request("subscriptions/listen", notifications={"taskIds": [id, "unknown"]})
    assert stream.message()["params"]["notifications"] == {"taskIds": [id]}
    modern.result("open", tag=tag)
    notified = stream.message()
    result = reaches(modern, id, "completed")["result"]
    assert value_of(result) == {"is_task": True}
    assert (notified["method"], notified["params"]["result"]) == ("notifications/tasks", result)
    stream.close()
    for method in "tasks/list", "tasks/result":
        assert modern.error(method, taskId=id)["code"] == -32601


def test_2026_fails_a_task_only_for_a_protocol_error(modern):
    assert refusal_of(reaches(modern, begin(modern, "fail"), "completed")["result"]) == "Too hot."
    failed = reaches(modern, begin(modern, "fail", hard=True), "failed")
    assert failed["error"] == {"code": -32050, "message": "Jammed"}


def test_2026_cancels_any_number_of_times(served, modern, tag):
    id = begin(modern, "gate", tag=tag)
    saw(served, tag, "on")
    for _ in range(2):
        modern.result("tasks/cancel", taskId=id)
        reaches(modern, id, "cancelled")
    saw(served, tag, "on", "off")


def test_2026_answers_a_tasks_question_with_an_update(served, modern, tag):
    id = begin(modern, "motor", tag=tag)
    [key] = reaches(modern, id, "input_required")["inputRequests"]
    modern.result("tasks/update", taskId=id, inputResponses={"other": YES})
    assert diary(served, tag) == ["pulse"]
    modern.result("tasks/update", taskId=id, inputResponses={key: YES})
    assert value_of(reaches(modern, id, "completed")["result"]) == YES
    assert diary(served, tag) == ["pulse", "after", "off"]


def test_a_tool_may_ask_first_and_then_become_a_task(modern, tag):
    asked = modern.call("errand", tag=tag)
    task = modern.result(
        "tools/call",
        name="errand",
        arguments={"tag": tag},
        requestState=asked["requestState"],
        inputResponses=dict.fromkeys(asked["inputRequests"], YES),
    )
    modern.result("open", tag=tag)
    assert value_of(reaches(modern, task["taskId"], "completed")["result"]) == {"is_task": True}


def test_eight_tasks_run_and_only_ended_ones_give_way():
    with running("workshop") as served:
        wire = Wire(served.port)
        ids = [begin(wire, "gate", tag=str(n)) for n in range(8)]
        error = wire.error("tools/call", name="gate", arguments={"tag": "ninth"}, task={})
        assert "tasks (8)" in error["message"] and diary(served, "ninth") == []
        wire.result("tasks/cancel", taskId=ids.pop())
        for _ in range(30):
            assert text_of(wire.result("tasks/result", taskId=begin(wire, "chore"))) == "done"
        assert {wire.result("tasks/get", taskId=id)["status"] for id in ids} == {"working"}


@pytest.mark.parametrize("era", ["bare", "session"])
def test_clients_that_gave_up_waiting_for_a_result_hold_no_place(era):
    with running("workshop") as served:
        wire = client(served, era)
        id = begin(wire, "gate", tag="long")
        for _ in range(20):
            waiting = wire.start("tasks/result", taskId=id)
            wire.result("ping")
            waiting.close()
        eventually(
            lambda: "result" in Wire(served.port).request("tools/call", name="work").json(), 3
        )
        assert wire.result("tasks/get", taskId=id)["status"] == "working"


@pytest.mark.parametrize("resume", [False, True], ids=["asks again", "resumes"])
def test_a_client_that_lost_the_stream_of_tasks_result(session, resume):
    id = begin(session, "motor")
    reaches(session, id, "input_required")
    broken = session.request("tasks/result", taskId=id)
    priming, question = broken.event(), broken.message()
    broken.close()
    session.result("ping")
    reply = session.stream(priming["id"]) if resume else session.request("tasks/result", taskId=id)
    assert reply.message() == question
    session.answer(question, YES)
    assert [value_of(each["result"]) for each in reply.messages()] == [YES]
