"""What a board needs to post to alert_url: its login, and the authorities that may vouch for it."""

import re
from base64 import b64encode
from urllib.parse import unquote_to_bytes

import certifi

from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets


def with_login(secrets: Secrets) -> Secrets:
    """The URL's user and password, as an Authorization header has them."""
    secrets = {key: value for key, value in secrets.items() if key != "alert_login"}
    if login := re.match(r"https?://([^/?#@:]*):?([^/?#@]*)@", secrets.get("alert_url", "")):
        secrets["alert_login"] = b64encode(unquote_to_bytes(":".join(login.groups()))).decode()
    return secrets


def default_authorities(config: Config, secrets: Secrets) -> dict[str, bytes]:
    """Let's Encrypt's roots, from Mozilla's list. A chip has no memory for all of that list."""
    if config["alert_ca"] or not secrets.get("alert_url", "").startswith("https:"):
        return {}
    root = r'(?s)# Label: "ISRG Root .*?(-----BEGIN.*?-----END.*?\n)'
    return {"alert_ca.crt": "".join(re.findall(root, certifi.contents())).encode()}
