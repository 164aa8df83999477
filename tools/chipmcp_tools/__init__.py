"""The `chipmcp` command: everything that runs on the computer."""
