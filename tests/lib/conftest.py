import uuid

import pytest

from support.library import ASKABLE, client


@pytest.fixture
def tag():
    """Tells one test's calls from another's, on a server that they share."""
    return uuid.uuid4().hex[:8]


@pytest.fixture
def wire(served):
    return client(served, "bare")


@pytest.fixture
def session(served):
    """A client in a session with the module's server. Its calls and streams end with the test."""
    wire = client(served, "session", **ASKABLE)
    yield wire
    wire.http("DELETE")
