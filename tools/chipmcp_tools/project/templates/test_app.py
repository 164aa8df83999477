"""Run `pytest` in this folder. Each test gets a simulated board that runs the project."""

from chipmcp_tools.sim.testing import SimulatedBoard

pytest_plugins = ["chipmcp_tools.sim.testing"]


def test_greet(board: SimulatedBoard) -> None:
    assert board.call("greet", name="Ada") == "Hello, Ada!"
