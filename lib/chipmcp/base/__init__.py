"""What everything else stands on: JSON, errors, limits, memory and the two interpreters."""

from .memory import pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import blobs, json_grammar, json_strings, json_values, quoting, threads, tracebacks

__getattr__ = pager(__name__)
