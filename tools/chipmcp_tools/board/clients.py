"""What each AI client needs to be told in order to reach a board."""

import json
import re
import shlex
import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any
from urllib.parse import quote

from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board


class Client(StrEnum):
    CLAUDE_CODE = "claude-code"
    CLAUDE_DESKTOP = "claude-desktop"
    CODEX = "codex"
    CURSOR = "cursor"
    GEMINI = "gemini"
    HOME_ASSISTANT = "home-assistant"
    VSCODE = "vscode"


@dataclass(frozen=True)
class SetUp:
    instruction: str
    text: str


_INSTRUCTIONS = {
    Client.CLAUDE_CODE: "Run this to add the board to Claude Code:",
    Client.CLAUDE_DESKTOP: "Add this to claude_desktop_config.json, then restart Claude Desktop:",
    Client.CODEX: "Run this, and keep any export line in your shell's profile:",
    Client.CURSOR: "Add this to ~/.cursor/mcp.json:",
    Client.GEMINI: "Run this to add the board to Gemini CLI:",
    Client.HOME_ASSISTANT: "Give this URL to the Model Context Protocol integration:",
    Client.VSCODE: "Add this to .vscode/mcp.json, and keep that file out of git:",
}


def set_up(client: Client, board: Board) -> SetUp:
    if board.url and client != Client.CLAUDE_DESKTOP:
        return SetUp(_INSTRUCTIONS[client], _over_http(client, board.name, board.url, board.token))
    return SetUp(_INSTRUCTIONS[client], _through_gateway(client, board.name, [board.name]))


def set_up_for_all(client: Client) -> SetUp:
    """The gateway then serves whatever is registered when the client starts it."""
    instruction = _INSTRUCTIONS[client].replace("the board", "the boards")
    return SetUp(instruction, _through_gateway(client, "chipmcp", []))


def _over_http(client: Client, name: str, url: str, token: str | None) -> str:
    header = ["--header", f"Authorization: Bearer {token}"] if token else []
    entry = {"url": url} | ({"headers": {"Authorization": f"Bearer {token}"}} if token else {})
    match client:
        case Client.CLAUDE_CODE:
            return shlex.join(["claude", "mcp", "add", "--transport", "http", name, url, *header])
        case Client.GEMINI:
            return shlex.join(["gemini", "mcp", "add", "--transport", "http", *header, name, url])
        case Client.CODEX:
            command = shlex.join(["codex", "mcp", "add", name, "--url", url])
            if not token:
                return command
            variable = f"MCP_{re.sub(r'[^A-Z0-9]', '_', name.upper())}_TOKEN"
            export = f"export {variable}={shlex.quote(token)}"
            return f"{export}\n{command} --bearer-token-env-var {variable}"
        case Client.HOME_ASSISTANT:
            return url.replace("://", f"://user:{quote(token, safe='')}@", 1) if token else url
        case _:
            return _settings(client, name, "http", entry)


def _through_gateway(client: Client, name: str, boards: list[str]) -> str:
    command = [*_this_program(), "gateway", *boards]
    match client:
        case Client.CLAUDE_CODE:
            return shlex.join(["claude", "mcp", "add", name, "--", *command])
        case Client.CODEX:
            return shlex.join(["codex", "mcp", "add", name, "--", *command])
        case Client.GEMINI:
            return shlex.join(["gemini", "mcp", "add", name, *command])
        case Client.HOME_ASSISTANT:
            raise UserError(
                "Home Assistant needs a URL, and cannot start the gateway. "
                "Serve the gateway over HTTP: see `chipmcp gateway --help`."
            )
        case _:
            return _settings(client, name, "stdio", {"command": command[0], "args": command[1:]})


def _settings(client: Client, name: str, transport: str, entry: dict[str, Any]) -> str:
    if client == Client.VSCODE:
        return json.dumps({"servers": {name: {"type": transport} | entry}}, indent=2)
    return json.dumps({"mcpServers": {name: entry}}, indent=2)


def _this_program() -> list[str]:
    """By its full path, as a desktop program does not have the shell's PATH."""
    started_as = Path(sys.argv[0]).absolute()
    if started_as.stem == "chipmcp":
        return [str(started_as)]
    return [sys.executable, "-m", "chipmcp_tools"]
