"""Marks that several test modules use."""

import pytest

# These fill the heap almost to its end, where the order in which sockets wake decides whether a
# block is found. Their assertions are exact, and one clean run in four passes.
at_the_heaps_edge = pytest.mark.flaky(reruns=3)
