"""Words for a value that its declaration does not allow."""

from ..base.codec import encode
from ..base.errors import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from .declaration import Argument

PAGEABLE = True

_WORDS = {  # for each type: what it is called, and what its bounds count
    int: ("an integer", ""),
    float: ("a number", ""),
    bool: ("a boolean", ""),
    str: ("a string", " characters"),
    list: ("an array", " items"),
    dict: ("an object", " fields"),
}


def about(argument: "Argument", given: "Any") -> Invalid:
    """Says what is allowed, so that a model can correct itself."""
    allowed, unit = _WORDS[argument.kind]
    low, high = [
        None if end is None else encode(end).decode() for end in (argument.min, argument.max)
    ]
    if argument.choices:
        allowed = "one of " + encode(argument.choices).decode()
    elif low is not None and high is not None:
        allowed += " from %s to %s%s" % (low, high, unit)
    elif low is not None:
        allowed += " of at least %s%s" % (low, unit)
    elif high is not None:
        allowed += " of at most %s%s" % (high, unit)
    if given is None:
        return Invalid("is missing. It must be %s." % allowed)
    shown = given[:40] if isinstance(given, (str, list)) else given
    shown = repr(given) if type(given) is float and given * 0 != 0 else encode(shown).decode()
    return Invalid("must be %s, not %s." % (allowed, shown[:40]))
