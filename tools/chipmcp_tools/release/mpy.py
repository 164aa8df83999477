"""Reads and rewrites the names in a .mpy file of version 6.

The file holds a table of names, a table of constants, and then its functions, the module itself
first. Bytecode mentions a name or a constant by its place in the table.
"""

import enum
import io
from collections.abc import Iterator
from dataclasses import dataclass

_HEADER = 4  # bytes
_LAST_SINGLETON, _STR, _BYTES, _TUPLE = 4, 5, 6, 10  # kinds of constant
_LOAD_STRING, _LOAD_CONSTANT = 0x10, 0x23
_STORE_NAME, _DELETE_NAME = 0x16, 0x19
_NAME_FOLLOWS, _NUMBER_FOLLOWS, _JUMP_FOLLOWS = (1,), (2, 3), (4,)  # by an opcode's upper half
_EXTRA_BYTE = (0x20, 0x21, 0x40)
_EMPTY_NAME = 1  # among the built-in ones


class Role(enum.Enum):
    DEFINED = enum.auto()  # at the module's top level
    GLOBAL = enum.auto()  # any other use of such a variable, or of a built-in
    FUNCTION = enum.auto()  # its own name, for tracebacks
    PARAMETER = enum.auto()
    ATTRIBUTE = enum.auto()  # that is read
    STRING = enum.auto()  # a short literal, or a keyword in a call
    OTHER = enum.auto()  # a class's member, an attribute that is set, an import or the file


_ROLES = {  # by opcode
    _LOAD_STRING: Role.STRING,
    **dict.fromkeys((0x11, 0x12, 0x17, 0x1A), Role.GLOBAL),
    **dict.fromkeys((0x13, 0x14), Role.ATTRIBUTE),
}


@dataclass(frozen=True)
class Mention:
    role: Role
    index: int  # of the name
    start: int = 0  # of that index in the code
    end: int = 0
    owner: int | None = None  # of an attribute: the index of the name before its dot


class Mpy:
    def __init__(self, data: bytes) -> None:
        file = io.BytesIO(data)
        self._header = file.read(_HEADER)
        names, self._constant_count = _read_number(file), _read_number(file)
        self.names = [_read_name(file) for _ in range(names)]  # a built-in one is a number
        start = file.tell()
        for _ in range(self._constant_count):
            _skip_constant(file)
        self.constants = data[start : file.tell()]
        self._code = bytearray(file.read())
        self._mentions = [Mention(Role.OTHER, 0), *_mentions(io.BytesIO(self._code), True)]

    def uses(self) -> Iterator[tuple[str, Role, str | int | None]]:
        """Each name that is not built in, its role, and an attribute's owner."""
        for mention in self._mentions:
            if isinstance(name := self.names[mention.index], str):
                owner = None if mention.owner is None else self.names[mention.owner]
                yield name, mention.role, owner

    def make_constant(self, name: str) -> None:
        """Turn a name that is only a STRING into a constant, if its index leaves room for that."""
        index, text = self.names.index(name), name.encode()
        loads = [mention for mention in self._mentions if mention.index == index]
        width, number = loads[0].end - loads[0].start, _number(self._constant_count)
        if len(number) <= width:
            for load in loads:
                self._code[load.start - 1] = _LOAD_CONSTANT
                self._code[load.start : load.end] = number.rjust(width, b"\x80")
            self.constants += bytes([_STR]) + _number(len(text)) + text + b"\0"
            self._constant_count += 1
            self.names[index] = _EMPTY_NAME

    def __bytes__(self) -> bytes:
        counts = _number(len(self.names)) + _number(self._constant_count)
        names = b"".join(map(_name, self.names))
        return self._header + counts + names + self.constants + self._code


def _read_name(file: io.BytesIO) -> str | int:
    size, is_built_in = divmod(_read_number(file), 2)
    return size if is_built_in else file.read(size + 1)[:-1].decode()


def _name(name: str | int) -> bytes:
    if isinstance(name, int):
        return _number(name << 1 | 1)
    return _number(len(name.encode()) << 1) + name.encode() + b"\0"


def _skip_constant(file: io.BytesIO) -> None:
    kind = file.read(1)[0]
    if kind == _TUPLE:
        for _ in range(_read_number(file)):
            _skip_constant(file)
    elif kind > _LAST_SINGLETON:
        file.read(_read_number(file) + (kind in (_STR, _BYTES)))


def _mentions(file: io.BytesIO, is_top: bool = False) -> Iterator[Mention]:
    """In one function, and in those that it defines."""
    size, flags = divmod(_read_number(file), 8)
    end = file.tell() + size
    parameters, prelude = _count_parameters(file), _prelude_size(file)
    code = file.tell() + prelude
    yield Mention(Role.FUNCTION, _read_number(file))
    for _ in range(parameters):
        yield Mention(Role.PARAMETER, _read_number(file))
    file.seek(code)
    mention = None
    while file.tell() < end:
        if mention := _instruction(file, is_top, mention):
            yield mention
    for _ in range(_read_number(file) if flags & 4 else 0):
        yield from _mentions(file)


def _count_parameters(file: io.BytesIO) -> int:
    """The bits are xSSSSEAA and then xFSSKAED: A counts positional ones, and K the others."""
    first, *rest = _read_run(file)
    more = ((byte & 4) + (byte >> 3 & 1) << place for place, byte in enumerate(rest))
    return (first & 3) + sum(more)


def _prelude_size(file: io.BytesIO) -> int:
    """The bits are xIIIIIIC: I is the size of the names and lines, and C that of the cells."""
    run = enumerate(_read_run(file))
    return sum(((byte >> 1 & 63) << 6 * place) + ((byte & 1) << place) for place, byte in run)


def _instruction(file: io.BytesIO, is_top: bool, before: Mention | None) -> Mention | None:
    opcode, start = file.read(1)[0], file.tell()
    if opcode >> 4 in _NAME_FOLLOWS:
        defines = is_top and opcode in (_STORE_NAME, _DELETE_NAME)
        role = Role.DEFINED if defines else _ROLES.get(opcode, Role.OTHER)
        return Mention(role, _read_number(file), start, file.tell(), before and before.index)
    if opcode >> 4 in _NUMBER_FOLLOWS:
        _read_number(file)
    elif opcode >> 4 in _JUMP_FOLLOWS and file.read(1)[0] & 0x80:
        file.read(1)
    if opcode in _EXTRA_BYTE:
        file.read(1)
    return None


def _read_run(file: io.BytesIO) -> bytes:
    """Bytes up to the first whose top bit is clear."""
    run = file.read(1)
    while run[-1] & 0x80:
        run += file.read(1)
    return run


def _read_number(file: io.BytesIO) -> int:
    """Seven bits a byte, the highest first."""
    number = 0
    while (byte := file.read(1)[0]) & 0x80:
        number = (number | byte & 0x7F) << 7
    return number | byte


def _number(number: int, top_bit: int = 0) -> bytes:
    higher = _number(number >> 7, 0x80) if number >> 7 else b""
    return higher + bytes([number & 0x7F | top_bit])
