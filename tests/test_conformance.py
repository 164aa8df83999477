"""The official conformance suite, against the fixture on MicroPython."""

import pytest

from conformance import suite


@pytest.mark.timeout(600)  # the first run installs Node and the suite
@pytest.mark.parametrize("revision", suite.SCENARIOS)
def test_every_check_of_every_scenario_passes(revision):
    with suite.fixture() as running:
        assert suite.faults(revision, suite.run(running.port, revision)) == []
        assert running.console() == ""
