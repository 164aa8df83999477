"""Tells the owner of trouble. An alert joins the `queue` on flash, and `delivery` posts it."""

from chipmcp.base.memory import pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import delivery, queue

__getattr__ = pager(__name__)

url = ""  # from secrets.toml, and from nowhere else
login = b""  # the header for that URL's user and password
settled = 0  # the latest alert that needs no more sending, should the flash not have taken that
pause = 0  # seconds between attempts, while they fail
problem: "str | None" = None  # why the last one failed
is_sending = False
