"""The device. It starts in `supervisor`, and `startup` puts it together from the config."""

VERSION = "0.1.0"
STATUS_URI = "device://status"


def say(message: str) -> None:
    """Print a line for the user."""
    print("chipmcp:", message)
