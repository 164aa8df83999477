"""Names for annotations. Only the type checker reads this file."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

__all__ = ["Any", "Callable", "Coroutine", "Iterable", "Iterator", "Sequence"]
__all__ += ["Decorator", "Handler", "Json", "Message", "Parts"]

Json: TypeAlias = dict[str, Any]
Handler: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Handler], Handler]

# JSON text in order. A part that is not bytes yields bytes, afresh each time it is iterated.
Parts: TypeAlias = list[bytes | Iterable[bytes]]
Message: TypeAlias = bytes | Parts
