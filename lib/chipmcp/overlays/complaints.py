"""Says what is wrong with a value, so that a model can correct itself."""

from .. import overlays
from ..codec import encode
from ..errors import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..arguments import Argument
    from ..hints import Any


def about(argument: "Argument", given: "Any") -> Invalid:
    name, _, _, unit = overlays.schemas.KINDS[argument.kind]
    allowed, low, high = ("an " if name[0] in "aio" else "a ") + name, argument.min, argument.max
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
    shown = repr(given) if type(given) is float else encode(shown).decode()
    return Invalid("must be %s, not %s." % (allowed, shown[:40]))
