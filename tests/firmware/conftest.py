import pytest

from support.sim import simulator


@pytest.fixture(scope="module", params=["micropython", "cpython"])
def shared_board(request, tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("board"), runtime=request.param) as sim:
        yield sim


@pytest.fixture
def board(shared_board):
    """The default board on each interpreter, with its first-boot settings."""
    wire = shared_board.wire()
    wire.call("self.audio_speaker.set_volume", volume=50)
    wire.call("self.screen.set_brightness", brightness=80)
    wire.call("self.screen.set_theme", theme="light")
    wire.call("self.screen.set_hsv", HSV=[0, 0, 0])
    return shared_board
