"""Runs the workload, and notes how many frames deep its imports go without their path buffers."""

import builtins

import probe
from micropython import stack_use

PATH_BUFFER = 4096 - 128  # the unix port's, less the chip's
usual_import = builtins.__import__
nesting = deepest = 0
start = stack_use()
frame = (lambda: stack_use())() - start


def counted_import(*arguments):
    global nesting, deepest
    deepest = max(deepest, (stack_use() - start - nesting * PATH_BUFFER) // frame - nesting)
    nesting += 1
    try:
        return usual_import(*arguments)
    finally:
        nesting -= 1


builtins.__import__ = counted_import
probe.commands["deepest"] = lambda: deepest
probe.run()
