"""The simulator: real MicroPython in one process, and models of the hardware in this one.

`onchip/` runs inside MicroPython, and `oncpython/` takes its place under `--runtime cpython`.
Both forward every call on `machine` and its kin to `standins/`, where it costs the device no heap.
"""
