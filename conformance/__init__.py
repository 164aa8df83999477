"""Runs the official MCP conformance suite against the library, on MicroPython."""
