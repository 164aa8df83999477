"""The check that a user runs against a board. It speaks plain HTTP, to see what an SDK hides."""
