"""Reads an output's guards, and puts them in words for its tool's description."""

from collections.abc import Mapping
from typing import Any

from chipmcp_tools.project.parts import conditions
from chipmcp_tools.project.parts.settings import Settings, spoken

LONGEST_HOURS = 72  # well inside what the chip's ticks can time


class Guards:
    def __init__(self, part: Settings) -> None:
        self._refuse = part.refuse
        self.max_on, self.min_off, self.interlock_wait = (
            part.optional_duration(key, "100ms", f"{LONGEST_HOURS}h")
            for key in ("max_on", "min_off", "interlock_wait")
        )
        self.confirm, self.restore = (
            part.table.flag(part.known(key), False) for key in ("confirm", "restore")
        )
        is_conditional = part.known("only_if") in part.table
        self.only_if = part.label("only_if", "", 200).lower() if is_conditional else None
        self.groups: set[str] = set()
        groups = part.table.get(part.known("interlock"), [])
        for group in groups if isinstance(groups, list) else [groups]:
            if not isinstance(group, str) or not group.strip():
                part.refuse("interlock", 'must name a group, such as "water", or list several')
            self.groups.add(group.strip().lower())
        if self.interlock_wait and not self.groups:
            part.refuse("interlock_wait", "needs an interlock, to say which parts it waits for")
        if self.restore and self.confirm:
            part.refuse("restore", "cannot go with confirm: after a power cut nobody is asked")

    def rivals(self, outputs: "Mapping[str, Guards]") -> list[list[Any]]:
        """Each one's id, and the pause after it goes off: the longer of the two, both ways."""
        others = {id: other for id, other in outputs.items() if other is not self}
        for group in sorted(self.groups):
            if not any(group in other.groups for other in others.values()):  # most likely misspelt
                self._refuse("interlock", f"names the group {group!r}, which no other part is in")
        return [
            [id, max(self.interlock_wait, other.interlock_wait)]
            for id, other in others.items()
            if other.groups & self.groups
        ]

    def condition(self, id: str, fields_of: Mapping[str, Mapping[str, str]]) -> list[list[Any]]:
        if self.only_if is None:
            return []
        try:
            comparisons = conditions.parse(self.only_if, fields_of)
        except ValueError as error:
            self._refuse("only_if", f"is no condition. {error}")
        if any(comparison[0] == id for comparison in comparisons):
            self._refuse("only_if", f"must name other parts than {id} itself")
        return comparisons

    def in_words(self, rivals: list[list[Any]]) -> list[str]:
        sentences = []
        if self.max_on:
            sentences.append(f"It goes off by itself after {spoken(self.max_on)}.")
        if self.min_off:
            sentences.append(f"Once off, it must rest for {spoken(self.min_off)}.")
        if self.only_if:
            sentences.append(f"It runs only while {self.only_if}.")
        if rivals:
            sentences.append(f"Refused while {' or '.join(id for id, _ in rivals)} is on.")
        if pause := max((pause for _, pause in rivals), default=0):
            sentences.append(f"After that, it waits {spoken(pause)}.")
        if self.restore:
            sentences.append("It comes back on after a power cut.")
        if self.confirm:
            sentences.append("The user is asked before it goes on.")
        return sentences
