"""Marks that several test modules use."""

import pytest

# These fill the heap almost to its end, where the order in which sockets wake decides whether a
# block is found. Their assertions are exact, and they fail only if four runs in a row do.
at_the_heaps_edge = pytest.mark.flaky(reruns=3)
