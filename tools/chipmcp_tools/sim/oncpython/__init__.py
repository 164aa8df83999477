"""Runs inside the device's process under `--runtime cpython`."""
