"""Keeps down the heap that a release's names take.

MicroPython never frees a name, not even with its module, and counts each short string as one. Its
tables of them double in size: the 1,261st name costs a chip 9 KB. Pageable code would so take heap
for good, while it is not even loaded. Therefore:

- Its functions, variables and parameters, and whatever is private to any file, are numbered. Every
  file uses the same few numbers. A name stays unless each of its uses is plain to see.
- It goes by its short name, as `tasks` does for `chipmcp.features.tasks`.
- Its short strings become constants, which leave the heap with it.
- Its remaining names are loaded at boot. They then lie low in the heap and count as taken, where
  one that is first met after months could need a large gap.

A traceback has the real names all the same, since `chipmcp.base.tracebacks` looks them up.
"""

import functools
import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from chipmcp_tools import bytecode, sources
from chipmcp_tools.release.mpy import Mpy, Role

_PRELOADED = "firmware/names.mpy"
_PRIVATE = re.compile(r"_[^_].*")


class _Module:
    def __init__(self, path: str, code: bytes, set_up: set[str]) -> None:
        self.mpy = Mpy(code)
        self.name = bytecode.module_name(path)
        self.short_name = self.name.rpartition(".")[2]
        self.uses = list(self.mpy.uses())
        self.defined = {name for name, role, _ in self.uses if role is Role.DEFINED}
        self.is_pageable = "PAGEABLE" in self.defined
        self.leaves = self.is_pageable or self.name in set_up  # the heap, sooner or later
        self.numbered: dict[int, str] = {}  # its own functions and variables


@dataclass
class _Name:
    roles: set[Role] = field(default_factory=set)
    homes: list[_Module] = field(default_factory=list)  # where it is a function or a variable
    stays: bool = False


def economise(ours: dict[str, bytes], app: bytes, data: bytes) -> tuple[dict[str, bytes], str]:
    """Return our modules rewritten, and their rows of the table for tracebacks.

    A name stays if the user's code holds it, or if JSON in the release's `data` does.
    """
    modules = {path: _Module(path, code, _set_up_code()) for path, code in ours.items()}
    names = _survey(list(modules.values()), app, data)
    numbers = {text: _number(text, name) for text, name in names.items() if not name.stays}
    short_names = Counter(module.short_name for module in modules.values())
    for module in modules.values():
        module.mpy.names = [numbers.get(str(name), name) for name in module.mpy.names]
        if module.leaves:
            for text in dict.fromkeys(text for text, _, _ in module.uses):
                if names[text].roles == {Role.STRING}:
                    module.mpy.make_constant(text)
            if short_names[module.short_name] == 1:
                module.mpy.names[0] = module.short_name
    paged = (module.mpy.names for module in modules.values() if module.is_pageable)
    modules[_PRELOADED].mpy.names += sorted({n for n in itertools.chain(*paged) if type(n) is str})
    table = "".join(_row(module) for module in modules.values())
    return {path: bytes(module.mpy) for path, module in modules.items()}, table


@functools.cache
def _set_up_code() -> set[str]:
    """The modules that the firmware loads with `once`."""
    texts = (path.read_text("utf-8") for path in (sources.DEVICE / "firmware").glob("*.py"))
    return set(re.findall(r'\bonce\("([\w.]+)"\)', "".join(texts)))


def _survey(modules: list[_Module], app: bytes, data: bytes) -> dict[str, _Name]:
    members = {(m.short_name, text) for m in modules if m.is_pageable for text in m.defined}
    names: dict[str, _Name] = defaultdict(_Name)
    for module in modules:
        for text, role, owner in module.uses:
            name = names[text]
            name.roles.add(role)
            if role is Role.ATTRIBUTE:
                name.stays |= (owner, text) not in members
            else:
                name.stays |= not _is_internal(text, role, module)
            if role in (Role.DEFINED, Role.FUNCTION) and module not in name.homes:
                name.homes.append(module)
    # Any string may be looked up as a name, or be passed as a keyword.
    strings = b" ".join(module.mpy.constants for module in modules) + data
    spelt = {each.decode() for each in re.findall(rb'(?<=[\0-\x1f"])\w+(?=[\0"])', strings)}
    for text, name in names.items():
        name.stays |= text.startswith(("__", "<")) or text in spelt or text.encode() in app
    return names


def _is_internal(text: str, role: Role, module: _Module) -> bool:
    if role is Role.GLOBAL:
        return text in module.defined  # or else it is a built-in
    is_hidden = module.leaves or bool(_PRIVATE.fullmatch(text))
    return is_hidden and role in (Role.DEFINED, Role.FUNCTION, Role.PARAMETER)


def _number(text: str, name: _Name) -> str:
    """The lowest that none of its homes has taken. Parameters need not even differ."""
    number = next(n for n in itertools.count() if all(n not in m.numbered for m in name.homes))
    for module in name.homes:
        module.numbered[number] = text
    return f"_{number}"


def _row(module: _Module) -> str:
    """What the module is called in the release, its real name, and its names by their numbers."""
    numbered = (module.numbered.get(n, "-") for n in range(max(module.numbered, default=-1) + 1))
    return " ".join((str(module.mpy.names[0]), module.name, *numbered)) + "\n"
