"""A user's project folder: device.toml, secrets.toml and app.py."""

from chipmcp_tools.project.config import load_config
from chipmcp_tools.project.secrets import load_secrets

__all__ = ["load_config", "load_secrets"]
