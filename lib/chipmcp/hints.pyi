"""Names for annotations. Only the type checker reads this file."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from .arguments import Argument

__all__ = ["Any", "Callable", "Coroutine", "Iterable", "Iterator", "Sequence"]
__all__ += ["Decorator", "Handler", "Json", "Message", "Parts", "Signature"]

Json: TypeAlias = dict[str, Any]
Handler: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Handler], Handler]
Signature: TypeAlias = Sequence[Argument] | Json  # declarations, or a raw JSON Schema

# JSON text in order. A part that is not bytes yields bytes, afresh each time it is iterated.
Parts: TypeAlias = list[bytes | Iterable[bytes]]
Message: TypeAlias = bytes | Parts
