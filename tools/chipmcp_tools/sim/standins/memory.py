"""The large region of ESP-IDF's heap, which the network lives on once Python's has its budget.

The figures are a plain ESP32's with Wi-Fi joined, and stand for every chip.
"""

import errno

HEAP_DATA = 4
IDLE_FREE = 33_570  # the small regions have 1,000 bytes more
SOCKET_BYTES = 567  # so that a listener and six connections leave 30,600 in all


class NetworkMemory:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.starved = False
        self.leaked = 0
        self.lowest = IDLE_FREE

    def starve(self) -> None:
        self.starved, self.lowest = True, 0

    def open_socket(self, sockets: int) -> None:
        """`sockets` are open, with the new one."""
        if self.starved:
            raise OSError(errno.ENOBUFS)
        self.free(sockets)

    def free(self, sockets: int) -> int:
        free = 0 if self.starved else max(IDLE_FREE - sockets * SOCKET_BYTES - self.leaked, 0)
        self.lowest = min(self.lowest, free)
        return free
