"""Joins the panel's sources into its page, and into the MCP App. Each is one file.

The scripts are ordinary modules, which the linter checks as such. Joined, they share one scope, so
no two may define the same name, an import may not rename, and no string may span lines.
"""

import functools
import gzip
import json
import re
from pathlib import Path
from typing import Any

from chipmcp_tools import sources
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.secrets import Secrets
from chipmcp_tools.release import parts

SOURCES = sources.DEVICE / "firmware" / "panel"

_STYLESHEET = re.compile(r'<link rel="stylesheet" href="(.+?)">')
_SCRIPT = re.compile(r'<script type="module" src="(.+?)"></script>')
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+?)";', re.MULTILINE)
_COMMENT = re.compile(r"^\s*//.*|(?<=[;,]) // .*")
# A string, or the line's templates. A slash may begin a pattern, so the rest of its line is kept.
_LITERAL = re.compile(r"""("(?:\\.|[^"\\])*"|`.*`|['/].*)""")
_SPACE = re.compile(r"(?<=[][(){},;:=<>?&|*!]) | (?=[][(){},;:=<>?&|*!])")
_BOARD = '<script id="board" type="application/json">'


def files(config: Config, secrets: Secrets) -> dict[str, bytes]:
    """What a release holds of the panel, by name."""
    if not config["panel"]:
        return {}
    found = {"panel.html.gz": gzip.compress(joined("page").encode(), mtime=0)}
    if config["parts"]:
        tools = parts.listings(config["parts"])
        found["app.html"] = _app(config, tools)
        if "read_token" in secrets:
            readers = [tool for tool in tools if tool.get("annotations", {}).get("readOnlyHint")]
            found["app-read-only.html"] = _app(config, readers)
    return found


@functools.cache
def joined(name: str) -> str:
    """The document in the folder of that name, with its styles and scripts inside it."""
    folder = SOURCES / name
    html = re.sub(r"\n\s*", "\n", _read(folder / "index.html"))
    html = _STYLESHEET.sub(lambda link: f"<style>{_style(folder / link[1])}</style>", html)
    return _SCRIPT.sub(
        lambda tag: f'<script type="module">{_script(folder / tag[1], set())}</script>', html
    )


def _app(config: Config, tools: list[dict[str, Any]]) -> bytes:
    """A host does not list tools for an App, so it carries those of the parts."""
    needed = [{key: tool.get(key) for key in ("name", "inputSchema", "_meta")} for tool in tools]
    board = {"name": config["name"], "tools": needed}
    text = json.dumps(board, separators=(",", ":")).replace("<", r"\u003c")  # no </script>
    return joined("app").replace(_BOARD, _BOARD + text).encode()


def _style(path: Path) -> str:
    text = re.sub(r"(?s)/\*.*?\*/", "", _read(path))
    return re.sub(r"(?<=[{};:,]) | (?=[{}])", "", " ".join(text.split()))


def _script(path: Path, seen: set[Path]) -> str:
    """A module after all that it imports, without comments and needless spaces."""
    path = path.resolve()
    if path in seen:
        return ""
    seen.add(path)
    text = _read(path)
    imported = "".join(_script(path.parent / name, seen) for name in _IMPORT.findall(text))
    lines = [_squeezed(line) for line in _IMPORT.sub("", text).splitlines()]
    code = "".join(f"{line}\n" for line in lines if line)
    return imported + re.sub(r",?\n(?=[])}])|(?<=[;,{(\[])\n", "", code)


def _squeezed(line: str) -> str:
    pieces = _LITERAL.split(_COMMENT.sub("", line).strip().removeprefix("export "))
    pieces[::2] = [_SPACE.sub("", code) for code in pieces[::2]]
    return "".join(pieces)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
