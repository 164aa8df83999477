"""Boards that are absent, hung, or lost in the middle of a call."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

from chipmcp_tools.program import free_port
from support.gateway import TOKEN, User, lamp, url_of
from support.relay import faulty_link
from support.wire import Wire, eventually, text_of


def names(wire):
    return {tool["name"] for tool in wire.result("tools/list")["tools"]}


def test_a_board_joins_late_dies_in_a_call_and_rejoins(tmp_path):
    port, user = free_port(), User(tmp_path)
    user.output("boards", "add", "late", port, "--token", "an old token")
    with lamp("steady") as steady, user.http_gateway("late", f"steady={steady.port}") as gateway:
        wire, session = Wire(gateway.port), Wire(gateway.port).initialize()
        session.notify("notifications/initialized")
        assert "steady_pump" in names(wire) and "late_pump" not in names(wire)
        refusal = wire.call("late_pump")
        assert refusal["isError"]
        assert text_of(refusal) == "late is offline: the connection was refused. Nothing was sent."
        session.request("resources/subscribe", uri="late+lamp://state").messages()
        stream = session.stream()
        heard = (json.loads(line[5:]) for line in stream.response if line.startswith(b"data: {"))

        with lamp("late", TOKEN, port=port) as late, ThreadPoolExecutor() as threads:
            eventually(lambda: "refused the token" in text_of(wire.call("late_pump")), 30)
            user.output("boards", "add", "late", port, "--token", TOKEN, "--force")
            while next(heard)["method"] != "notifications/tools/list_changed":
                pass
            assert "late_pump" in names(wire)
            call = threads.submit(Wire(gateway.port).call, "late_pump")
            eventually(lambda: "pump on" in late.console())
            late.process.kill()
            assert "may have run, and was not sent again" in text_of(call.result(30))
        # A board that is back before the gateway tries it again is never reported as offline.
        eventually(
            lambda: "late is offline" in gateway.printed().partition("late is online")[2], 30
        )
        assert "late_pump" in names(wire)

        with lamp("late", TOKEN, port=port) as late:
            eventually(lambda: gateway.printed().count("late is online") == 2, 30)
            wire.call("late_lamp_set", level=3)
            # One update comes with each return, as anything may have changed. The third is ours.
            updates = (one for one in heard if "updated" in one["method"])
            assert [next(updates)["params"]["uri"] for _ in range(3)] == ["late+lamp://state"] * 3
            assert "pump on" not in late.console()
        stream.close()


def test_a_hung_board_and_a_silent_address_delay_no_other(tmp_path):
    with (
        lamp("hung") as hung,
        lamp("well") as well,
        socket.create_server(("127.0.0.1", 0)) as silent,
        ThreadPoolExecutor() as threads,
    ):
        boards = f"hung={url_of(hung)}", f"well={url_of(well)}", silent.getsockname()[1]
        with User(tmp_path).http_gateway(*boards, "--timeout", 4) as gateway:
            wire = Wire(gateway.port).modern()
            eventually(lambda: {"hung_echo", "well_echo"} <= names(wire))
            assert text_of(wire.call("well_block", seconds=2)) == "done"
            hung.process.send_signal(signal.SIGSTOP)
            try:
                call = threads.submit(Wire(gateway.port).call, "hung_echo")
                assert not wire.call("well_echo").get("isError") and not call.done()
                assert "it does not answer. The request may have run" in text_of(call.result(30))
                assert "Nothing was sent" in text_of(wire.call("hung_lamp_set", level=9))
            finally:
                hung.process.send_signal(signal.SIGCONT)
            eventually(lambda: not wire.call("hung_echo").get("isError"), 30)
            assert '"level":0' in wire.read("hung+lamp://state")["text"]


def test_a_slow_board_is_not_offline_while_it_answers(tmp_path):
    with lamp("slow") as slow, faulty_link(slow.port, {}, delay=1.2) as address:
        state = User(tmp_path).output("read", "lamp://state", "-b", address, "--timeout", 4)
    assert '"level":0' in state


def test_a_board_with_no_stream_to_spare_is_still_used(tmp_path):
    with lamp("busy") as busy:
        streams = [Wire(busy.port).stream() for _ in range(3)]
        with User(tmp_path).http_gateway(url_of(busy)) as gateway:
            wire = Wire(gateway.port).modern()
            wire.call("grow")
            assert text_of(wire.call("grown")) == "new"
        assert all(stream.is_stream for stream in streams)


def test_a_subscription_works_in_the_boards_last_free_stream(tmp_path):
    with lamp("busy") as busy:
        streams = [Wire(busy.port).stream() for _ in range(2)]
        with User(tmp_path).running(
            "watch", "lamp://state", "-b", busy.port, "--count", 2
        ) as watch:
            eventually(lambda: '"level":0' in watch.printed(), 60)
            Wire(busy.port).call("lamp.set", level=7)
            assert watch.wait(30) == 0 and '"level":7' in watch.printed()
        assert all(stream.is_stream for stream in streams)
