"""What a board needs in order to serve through a broker, checked before it is deployed."""

from typing import Any

from chipmcp.mqtt.options import parse
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets


def options(config: Config, secrets: Secrets) -> dict[str, Any]:
    """Options for `chipmcp.mqtt.serve`. The board adds its chip's id to `meta`."""
    try:
        _, _, is_secure, _ = parse(secrets["mqtt_url"], config["public"])
    except ValueError as error:
        raise UserError(f"mqtt_url cannot be used: {error}.") from None
    if is_secure and not config["mqtt_ca"]:
        raise UserError("an mqtts:// mqtt_url needs mqtt_ca in device.toml, to verify the broker.")
    if config["name"] in ("presence", "capability"):
        raise UserError("device.toml: with mqtt_url, name cannot be presence or capability.")
    return {
        "public": config["public"],
        "description": config.get("description"),
        "meta": {"tags": config["tags"], "parts": [part["id"] for part in config["parts"]]},
    }
