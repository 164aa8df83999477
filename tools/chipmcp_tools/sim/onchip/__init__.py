"""Runs inside MicroPython, in the capped heap. Compiled to .mpy; not for the computer."""
