import pytest

from chipmcp import ToolError
from chipmcp_tools.sim.testing import SimulatedBoard

pytest_plugins = ["chipmcp_tools.sim.testing"]


def test_it_reads_below_zero_and_fails_when_unplugged(board: SimulatedBoard) -> None:
    board.control("set wine 0 0xe7 0x00")  # register 0, then its bytes
    assert board.call("wine_read")["value"] == -25

    board.control("fail wine")
    with pytest.raises(ToolError, match="nothing answers at 0x48"):
        board.call("wine_read")
