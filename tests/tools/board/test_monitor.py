"""The console over the network: `chipmcp monitor`, and the stream behind it."""

import contextlib
import http.client

import pytest

from support.deploy import DEPLOY_KEY, SECRETS, TOKEN, Project, client_of, preload, shed_board

READER = "read-only-token"
PASSWORD = "cörrect 'horse'"
APP = """\
import asyncio, json, machine
from chipmcp import Int
from firmware import system

async def fail():
    raise ValueError("gave up")

def leak():
    secrets = json.load(open("/a/secrets.json"))
    print(secrets)
    print(json.dumps(secrets))
    print("x" * 380, secrets["deploy_key"])
    print("\\x1b[2Jdone", end=" ")
    print(secrets["wifi_password"])

def setup(server):
    server.tool("Prints secrets.")(leak)
    server.tool("Crashes.", name="crash")(lambda: system.tasks.append(asyncio.create_task(fail())))

    @server.tool("Prints lines.", Int("n", "How many"))
    def count(n):
        for number in range(n):
            print("line number", number)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    secrets = SECRETS.replace("correct horse", PASSWORD) + f'read_token = "{READER}"'
    return Project(tmp_path_factory.mktemp("monitor"), app_py=APP, secrets_toml=secrets)


@pytest.fixture(scope="module")
def board(project):
    root = project.folder.parent
    with shed_board(root, state=preload(project, root / "board")) as board:
        board.wait_ready()
        yield board


def call(board, tool, **arguments):
    with client_of(board) as client:
        assert not client.call(tool, **arguments).get("isError")


@contextlib.contextmanager
def monitor(project, board):
    """Yields a function that returns the next lines, up to the one that holds some text."""

    def until(text):
        lines = []
        for line in running.stdout:
            lines.append(line.rstrip("\n"))
            if text in line:
                return lines
        raise AssertionError((lines, running.stderr.read()))

    with project.start("monitor", "--board", board.url) as running:
        try:
            yield until
        finally:
            running.kill()


@pytest.mark.parametrize(("token", "status"), [("", 401), (DEPLOY_KEY, 401), (READER, 403)])
def test_only_the_owners_token_opens_it(board, token, status):
    with contextlib.closing(http.client.HTTPConnection(board.host, board.port)) as connection:
        connection.request("GET", "/console", headers={"Authorization": f"Bearer {token}"})
        assert connection.getresponse().status == status


def test_it_follows_the_board_without_secrets_and_remembers_a_crash(project, board):
    with monitor(project, board) as until:
        assert until("ready at")[0] == "--- started: power on ---"
        call(board, "leak")
        leaked = until("done")
        assert leaked[-1] == "[2Jdone ***"
        for part in ("rrect", "horse", TOKEN[:8], READER, DEPLOY_KEY[:8]):
            assert part not in "".join(leaked)

        call(board, "count", n=100)  # more than the backlog holds
        assert until("number 99") == [f"line number {number}" for number in range(100)]
        call(board, "count", n=500)
        burst = until("number 499")
        assert "may be missing" in burst[0]
        assert burst[1:] == [f"line number {number}" for number in range(501 - len(burst), 500)]

        call(board, "crash")
        across = until("ready at")
        assert "line number 499" not in across
        assert across.index("ValueError: gave up") < across.index("--- started: hard reset ---")
        board.reboot("cut")
        assert until("ready at")[1] == "--- started: power on ---"

    with monitor(project, board) as until:
        crash = until("The recent console")
    assert crash[:2] == ["=== The last crash ===", "Reset cause: hard reset"]
    assert {"Error: ValueError: gave up", '  File "app.py", line 6, in fail'} <= set(crash)
