import uuid

import pytest


@pytest.fixture
def tag():
    """Tells one test's calls from another's, on a server that they share."""
    return uuid.uuid4().hex[:8]
