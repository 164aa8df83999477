"""Keeps down the heap that a release's names take.

MicroPython never frees a name, not even with its module, and counts each short string as one. Its
tables of them double in size: the 1,261st name costs a chip 9 KB. So:

- What is private to one file is numbered, and every file uses the same numbers. A traceback has
  the real names all the same, since `chipmcp.base.tracebacks` looks them up.
- In pageable code, a short string that names nothing becomes a constant, which leaves with it.
- The remaining names of pageable code are loaded at boot. They then lie low in the heap and count
  as taken, where one that is first met after months could need a large gap.
"""

import re
from collections import defaultdict

from chipmcp_tools import bytecode
from chipmcp_tools.release.mpy import Mpy, Role

_PRELOADED = "firmware/names.mpy"
_PRIVATE = re.compile(r"_[^_].*")


def economise(ours: dict[str, bytes], app: dict[str, bytes]) -> tuple[dict[str, bytes], str]:
    """Return our modules rewritten, and a line for each: its name, then those that were numbered.

    The user's code stays as it is, and so does any name that it mentions.
    """
    modules = {path: Mpy(code) for path, code in ours.items()}
    roles = _roles(modules, b"".join(app.values()))
    table = ""
    for path, module in modules.items():
        if numbered := _number_private_names(module, roles):
            table += " ".join((bytecode.module_name(path), *numbered)) + "\n"
        if _is_pageable(module):  # in code that stays, a name is the smaller of the two
            _free_strings(module, roles)
    modules[_PRELOADED].names += sorted(_pageable_names(modules))
    return {path: bytes(module) for path, module in modules.items()}, table


def _roles(modules: dict[str, Mpy], app: bytes) -> dict[str, set[Role]]:
    """A name that a long string spells out may be looked up by it."""
    roles: dict[str, set[Role]] = defaultdict(set)
    for module in modules.values():
        for name, used in module.roles().items():
            roles[name] |= used
    texts = b"".join(module.constants for module in modules.values())
    for name in roles:
        if name.encode() in app or (_PRIVATE.fullmatch(name) and name.encode() + b"\0" in texts):
            roles[name].add(Role.OTHER)
    return roles


def _number_private_names(module: Mpy, roles: dict[str, set[Role]]) -> list[str]:
    names = [name for name in module.roles() if _PRIVATE.fullmatch(name)]
    names = [name for name in names if roles[name] == {Role.VARIABLE}]
    for number, name in enumerate(names):
        module.names[module.names.index(name)] = f"_{number}"
    return names


def _free_strings(module: Mpy, roles: dict[str, set[Role]]) -> None:
    for name in module.roles():
        if roles[name] == {Role.STRING}:
            module.make_constant(name)


def _pageable_names(modules: dict[str, Mpy]) -> set[str]:
    pageable = filter(_is_pageable, modules.values())
    return {name for module in pageable for name in module.names if isinstance(name, str)}


def _is_pageable(module: Mpy) -> bool:
    return Role.VARIABLE in module.roles().get("PAGEABLE", ())
