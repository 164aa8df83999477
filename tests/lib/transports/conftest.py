import contextlib
import functools

import pytest

from support.transports import Served


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def served():
    """served(way, runtime) starts each at most once in a module."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda *how: stack.enter_context(Served(*how)))
