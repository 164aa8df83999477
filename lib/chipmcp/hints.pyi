"""Names for annotations. Only the type checker reads this file."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from .arguments import Argument

__all__ = ["Any", "Callable", "Coroutine", "Iterable", "Iterator", "Sequence"]
__all__ += ["Decorator", "Handler", "Json", "Message", "Part", "Parts", "Signature"]

Json: TypeAlias = dict[str, Any]
Handler: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Handler], Handler]
Signature: TypeAlias = Sequence[Argument] | Json  # declarations, or a raw JSON Schema

# A piece of JSON text. One that is made as it is sent is a tuple: the name of an overlay, and the
# arguments for that overlay's `pieces`.
Part: TypeAlias = bytes | tuple[Any, ...]
Parts: TypeAlias = list[Part]
Message: TypeAlias = bytes | Parts
