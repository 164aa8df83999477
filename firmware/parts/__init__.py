"""The parts named in device.toml. Each file here is one type; `core` holds what they share."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp import Server


def connect(part: "dict[str, Any]", *arguments: "Any") -> "Any":
    """Load the part's type, and open its hardware."""
    module = __import__("firmware.parts." + part["type"], None, None, ("connect",))
    return module.connect(*arguments, **part["settings"])


def make_safe(parts: "list[dict[str, Any]]") -> None:
    """Switch every output off, even if one of them fails."""
    failure = None
    for part in parts:
        try:
            if "output" in part:
                if "write" not in part:
                    part["write"] = connect(part)
                part["write"]()
        except Exception as error:
            failure = error
    if failure:
        raise failure


def install(server: "Server", parts: "list[dict[str, Any]]") -> "list[str]":
    """Offer the parts, after make_safe, and return their ids."""
    from firmware.parts.core.setup import install

    return install(server, parts)
