"""A fleet that, once it has more tools than a model can use, lists a fixed few in their place."""

import asyncio
import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any

from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from chipmcp_tools.gateway.caller import Caller, Json
from chipmcp_tools.gateway.fleet import Fleet
from chipmcp_tools.gateway.names import prefix_in
from chipmcp_tools.gateway.questions import answering
from chipmcp_tools.gateway.upstream import Upstream

PAGE = 50
PARTS = "device://sensors/"
TAGS = re.compile(r"^Tags: (.*)\.$", re.MULTILINE)  # how a board's instructions give them
INSTRUCTIONS = (
    "There are too many boards to list their tools. Look boards up with find_boards, see one's "
    "tools with describe_board, and use them with call_board. read_boards reads many at once."
)


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Choice(_Arguments):
    query: str = Field("", description="Words that must all be in its name, description or parts")
    tags: list[str] = Field([], description="Tags that it must all have")


class Find(_Choice):
    """Find boards. With no arguments, list them all, and the tags in use."""

    part: str = Field("", description="A part that it must have, such as soil")
    offset: int = Field(0, ge=0, description=f"How many to skip. A result has up to {PAGE}")


class Describe(_Arguments):
    """Get one board's description, its tools with their arguments, and its resources."""

    board: str = Field(description="A name from find_boards")


class Call(Describe):
    """Call one board's tool. The board applies its guards, and may ask the user to confirm."""

    tool: str = Field(description="A name from describe_board")
    arguments: Json = Field({}, description="As that tool's schema says")


class Read(_Choice):
    """Read one part on every board that has it, or on some. Boards that fail are named."""

    part: str = Field(description="A part's name, such as soil or temperature, or a resource's URI")
    boards: list[str] = Field([], description="Only the boards with these names")


TOOLS: dict[str, type[_Arguments]] = {
    "find_boards": Find,
    "describe_board": Describe,
    "call_board": Call,
    "read_boards": Read,
}


def _listed(name: str) -> Json:
    schema = TOOLS[name].model_json_schema()
    for field in schema, *schema["properties"].values():
        del field["title"]
    tool = {"name": name, "description": schema.pop("description"), "inputSchema": schema}
    if name == "call_board":
        return tool | {"execution": {"taskSupport": "optional"}}
    return tool | {"annotations": {"readOnlyHint": True}}


@dataclass
class Facts:
    description: str
    tags: list[str]
    parts: list[str] | None  # None if they are not known

    @classmethod
    def of(cls, upstream: Upstream) -> "Facts":
        if said := upstream.said:
            return cls(said.description, [tag.lower() for tag in said.meta.tags], said.meta.parts)
        instructions, tools = upstream.instructions or "", upstream.names.inner_names("tools")
        tags = [tag for line in TAGS.findall(instructions) for tag in line.lower().split(", ")]
        parts = [name.removesuffix("_read") for name in tools if name.endswith("_read")]
        return cls(TAGS.sub("", instructions).strip(), tags, parts if tools else None)

    def has(self, part: str) -> bool:
        return part.lower() in map(str.lower, self.parts or ())


class Directory(Fleet):
    def listing(self, kind: str) -> list[Json]:
        if not self.is_large:
            return super().listing(kind)
        return [_listed(name) for name in TOOLS] if kind == "tools" else []

    def instructions(self) -> str | None:
        return INSTRUCTIONS if self.is_large else super().instructions()

    def is_own(self, method: str, params: Json) -> bool:
        """They work in a small fleet too, where a board's name does not stand in the way."""
        name = params.get("name", "")
        if method != "tools/call" or name not in TOOLS or "" in self.upstreams:
            return False
        return self.is_large or prefix_in(name) not in self.upstreams

    async def entry(self, kind: str, name: str) -> Json:
        if self.is_own(f"{kind}/call", {"name": name}):
            return _listed(name)
        return await super().entry(kind, name)

    async def resolved(self, method: str, params: Json) -> Json:
        """A `call_board` becomes the call that it stands for, and goes the way of any other."""
        await self.look_for(params)
        if self.is_own(method, params) and params["name"] == "call_board":
            with contextlib.suppress(ValidationError, KeyError):  # `request` says what is wrong
                call = Call.model_validate(params.get("arguments", {}))
                prefix = self.upstreams[call.board.lower()].names.prefix
                return params | {"name": f"{prefix}.{call.tool}", "arguments": call.arguments}
        return params

    async def request(self, method: str, caller: Caller, params: Json) -> Json:
        if not self.is_own(method, params):
            return await super().request(method, caller, params)
        await self.settled()
        try:
            arguments = TOOLS[params["name"]].model_validate(params.get("arguments", {}))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            return _failure(f"Invalid argument {'.'.join(map(str, error['loc']))}: {error['msg']}")
        if isinstance(arguments, Describe):
            upstream = self.upstreams.get(arguments.board.lower())
            if not upstream or isinstance(arguments, Call):
                return _failure(f"No board is named {arguments.board}. See find_boards.")
            return _result(await self._describe(upstream))
        if isinstance(arguments, Find):
            return _result(self._find(arguments))
        assert isinstance(arguments, Read)
        return _result(await self._read(arguments, caller))

    def _chosen(self, choice: _Choice) -> dict[str, Facts]:
        words, tags = choice.query.lower().split(), {tag.strip().lower() for tag in choice.tags}
        chosen = {}
        for name in sorted(self.upstreams):
            facts = Facts.of(self.upstreams[name])
            text = " ".join([name, facts.description, *facts.tags, *(facts.parts or ())]).lower()
            if tags <= set(facts.tags) and all(word in text for word in words):
                chosen[name] = facts
        return chosen

    def _find(self, find: Find) -> Json:
        chosen = self._chosen(find)
        names = [name for name in chosen if not find.part or chosen[name].has(find.part)]
        page = names[find.offset : find.offset + PAGE]
        found = {"total": len(names), "boards": [self._summary(name) for name in page]}
        if find.offset + PAGE < len(names):
            found["next_offset"] = find.offset + PAGE
        found["tags"] = sorted({tag for name in names for tag in chosen[name].tags})[:PAGE]
        return found | self._outages()

    def _summary(self, name: str) -> Json:
        upstream = self.upstreams[name]
        facts = Facts.of(upstream)
        known = {"description": facts.description[:200], "tags": facts.tags, "parts": facts.parts}
        summary = {"name": name, "online": upstream.is_online}
        return summary | {key: value for key, value in known.items() if value}

    async def _describe(self, upstream: Upstream) -> Json:
        name = upstream.names.prefix
        with contextlib.suppress(MCPError):
            await self.owner(name).connected()
        described = self._summary(name)
        described |= {"instructions": upstream.instructions} if upstream.instructions else {}
        described |= {} if upstream.link else {"problem": upstream.outage}
        for kind in "tools", "resources", "resourceTemplates":
            described[kind] = [_bare(upstream, entry) for entry in upstream.listings[kind]]
        return described

    async def _read(self, read: Read, caller: Caller) -> Json:
        chosen, named = self._chosen(read), {name.lower() for name in read.boards}
        failed = dict.fromkeys(sorted(named - self.upstreams.keys()), "no board has this name")
        if named:
            chosen = {name: facts for name, facts in chosen.items() if name in named}
        elif any(facts.has(read.part) for facts in chosen.values()):
            chosen = {k: v for k, v in chosen.items() if v.parts is None or v.has(read.part)}
        uri = read.part if ":" in read.part else PARTS + read.part.lower()
        outcomes = await asyncio.gather(*(self._reading(name, uri, caller) for name in chosen))
        readings = {}
        for name, outcome in zip(chosen, outcomes):
            if isinstance(outcome, MCPError):
                failed[name] = outcome.message
            else:
                readings[name] = outcome
        return {"readings": readings, "failed": failed} | self._outages()

    async def _reading(self, name: str, uri: str, caller: Caller) -> Any:
        """What the board reads, or the error. A slow board does not hold up the others' result."""
        upstream = self.upstreams[name]
        try:
            if (presence := upstream.presence) and presence.said.meta.chipmcp:
                result = await presence.broker.read(presence.address, uri)
            elif upstream.is_guest and not presence:
                raise MCPError(0, upstream.outage)
            else:
                async with asyncio.timeout(self.timeout):
                    result = await answering(
                        lambda caller, params: self.request("resources/read", caller, params),
                        Caller(caller.name, caller.identity),  # who cannot be asked by a crowd
                        {"uri": upstream.names.outer_uri(uri)},
                    )
        except TimeoutError:
            return MCPError(0, "it does not answer")
        except MCPError as error:
            return error
        return _value(result)

    def _outages(self) -> Json:
        outages = [broker.outage for broker in self.brokers if broker.problem]
        return {"problems": outages} if outages else {}


def _bare(upstream: Upstream, entry: Json) -> Json:
    """A listed entry under the names that `call_board` and `read_boards` take."""
    bare = {key: value for key, value in entry.items() if key not in ("_meta", "title", "icons")}
    for key in bare.keys() & {"uri", "uriTemplate"}:
        bare[key] = upstream.names.inner_uri(bare[key])
    return bare | {"name": entry["name"].removeprefix(upstream.names.prefix + "_")}


def _value(result: Json) -> Any:
    text = "".join(content.get("text", "(binary)") for content in result.get("contents", ()))
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    if isinstance(value, dict):
        return {key: inner for key, inner in value.items() if key != "uri" and inner != ""}
    return value


def _result(value: Json) -> Json:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return {"content": [{"type": "text", "text": text}], "structuredContent": value}


def _failure(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True}
