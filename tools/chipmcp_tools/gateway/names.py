"""A board's names as clients see them: portable, and with the board's prefix if there are several.

A tool or prompt becomes `kitchen_self_screen_set_theme`, and a resource `kitchen+device://status`.
A URI that must keep its scheme becomes `ui://kitchen+app`, and a task's id `kitchen+ID`.
A prefix holds neither `_` nor `+`, so a name leads to its board even while that board is offline.
"""

import hashlib
import re
from collections.abc import Iterable

from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway.caller import RELATED_TASK, Json

LONGEST_NAME = 64
LONGEST_PREFIX = 28
APP = "ui://"


def prefixes(boards: Iterable[str]) -> list[str]:
    """Each board's prefix. It depends on the board's name alone, so it never passes to another."""
    owners: dict[str, str] = {}
    for board in boards:
        prefix = board.lower().replace("_", "-")
        prefix = _fitted(prefix if prefix[0].isalpha() else f"b{prefix}", LONGEST_PREFIX, board)
        if prefix in owners:
            raise UserError(
                f"{owners[prefix]} and {board} would share the prefix {prefix}. "
                "Give one another name, as NAME=ADDRESS or with `chipmcp boards add`."
            )
        owners[prefix] = board
    return list(owners)


def guest_prefix(server_id: str) -> str:
    """Nobody chooses the ids on a broker together, so one that has to be changed gets a hash."""
    prefix = re.sub(r"[^a-z0-9-]", "-", server_id.lower())
    prefix = prefix if prefix[0].isalpha() else f"b{prefix}"
    shortened = _fitted if prefix == server_id else _marked
    return shortened(prefix, LONGEST_PREFIX, server_id)


def prefix_in(name_or_uri: str) -> str:
    return re.split(r"[_+.]", name_or_uri.removeprefix(APP), maxsplit=1)[0].lower()


def portable(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


class Names:
    """One board's names, both ways. An empty prefix leaves URIs as they are."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._inner: dict[str, dict[str, str]] = {"tools": {}, "prompts": {}}

    def listing(self, kind: str, entries: list[Json]) -> list[Json]:
        """Rename a listing's entries in place, and remember the way back."""
        if kind in self._inner:
            self._inner[kind] = inner = {}
            # A name that is portable already keeps its spelling if another collides with it.
            for entry in sorted(
                entries, key=lambda entry: portable(entry["name"]) != entry["name"]
            ):
                name = entry["name"]
                outer = _fitted(self._prefixed("_", portable(name)), LONGEST_NAME, name)
                if outer in inner:
                    outer = _marked(outer, LONGEST_NAME, name)
                inner[outer], entry["name"] = name, outer
        for entry in entries:
            meta = entry.get("_meta", {})
            for holder, key in (meta.get("ui"), "resourceUri"), (meta, "ui/resourceUri"):
                if isinstance(holder, dict) and isinstance(holder.get(key), str):
                    holder[key] = self.outer_uri(holder[key])
            if "title" in entry:
                entry["title"] = self._prefixed(": ", entry["title"])
            for key in entry.keys() & {"uri", "uriTemplate"}:
                entry[key] = self.outer_uri(entry[key])
                entry["name"] = self._prefixed("_", entry["name"])
        return entries

    def inner_name(self, kind: str, outer: str) -> str | None:
        """The board's own name. As on a board, the dotted spelling is accepted too."""
        inner = self._inner[kind]
        bare = outer[len(self.prefix) + 1 :] if self.prefix else outer
        return inner.get(outer) or (bare if bare in inner.values() else inner.get(portable(outer)))

    def inner_names(self, kind: str) -> list[str]:
        return list(self._inner[kind].values())

    def outer_uri(self, uri: str) -> str:
        scheme = APP if uri.startswith(APP) else ""
        return scheme + self._prefixed("+", uri.removeprefix(scheme))

    def inner_uri(self, uri: str) -> str:
        scheme = APP if uri.startswith(APP) else ""
        return scheme + uri.partition("+")[2] if self.prefix else uri

    def result(self, result: Json) -> Json:
        """Point the URIs and task ids in a result at this board, in place."""
        for task in result, result.get("task"), (result.get("_meta") or {}).get(RELATED_TASK):
            if isinstance(task, dict) and "taskId" in task:
                task["taskId"] = self.outer_uri(task["taskId"])
        if "taskId" in result and "result" in result:
            self.result(result["result"])
        blocks = [*result.get("content", ()), *result.get("contents", ())]
        blocks += [message["content"] for message in result.get("messages", ())]
        for block in blocks:
            if "uri" in (holder := block.get("resource", block)):
                holder["uri"] = self.outer_uri(holder["uri"])
        return result

    def _prefixed(self, separator: str, text: str) -> str:
        return self.prefix + separator + text if self.prefix else text


def _fitted(name: str, longest: int, original: str) -> str:
    return name if len(name) <= longest else _marked(name, longest, original)


def _marked(name: str, longest: int, original: str) -> str:
    mark = "-" + hashlib.sha256(original.encode()).hexdigest()[:6]
    return name[: longest - len(mark)] + mark
