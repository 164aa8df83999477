"""What a programmer meets: mistakes that are named at once, and a server's start and end."""

import pytest

from support.library import RUNTIMES, finish

LIFE = ["open", "warm", "cool", "close"]
RAISED = {
    None: ["none"],
    "Listening": ["loopback", "public"],
    "OSError": ["missing file", "missing page"],
    "TypeError": [
        *("no description", "unknown option", "unknown argument option", "positional bounds"),
        "text as an image",
    ],
    "ValueError": [
        *("same name", "same portable name", "space in a name", "long name", "same argument"),
        *("array without items", "same uri", "unsupported template", "undeclared variable"),
        *("same prompt", "same method", "unknown limit", "zero limit"),
        *("mirrored float", "same header"),
        *("network without a token", "empty token", "read token alone"),
    ],
}


@pytest.fixture(scope="module", params=RUNTIMES)
def stories(request, tmp_path_factory):
    return finish("lifecycle", request.param, tmp_path_factory.mktemp("lifecycle"))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_mistakes_raise_before_anything_is_served(runtime, tmp_path):
    expected = {name: error for error, names in RAISED.items() for name in names}
    assert finish("mistakes", runtime, tmp_path) == expected


def test_hooks_run_for_the_first_transport_and_the_last(stories):
    assert stories["two_transports"] == ["open", "warm", "both up", "one down", "cool", "close"]


def test_a_stopped_server_can_serve_again_on_its_port(stories):
    assert stories["restart"] == LIFE * 2


def test_handlers_finish_before_the_shutdown_hooks_run(stories):
    assert stories["stop_in_a_call"] == [
        *("open", "warm", "pump on", "pump off", "cool", "close", "socket closed")
    ]


def test_a_failed_startup_closes_what_was_opened_and_leaves_no_transport_hanging(stories):
    assert stories["failed_startup"] == [*LIFE, [False, False]]


def test_a_failed_shutdown_hook_does_not_stop_the_others(stories):
    assert stories["failed_shutdown"] == LIFE
