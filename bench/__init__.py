"""What a request costs, and how much heap a server needs. `python -m bench --help` has more."""
