"""Times as clients see them: in ISO 8601, or null if made up for want of a clock."""

import json
import time

from firmware import clock

PAGEABLE = True


def as_json(when: int) -> bytes:
    date = time.gmtime(max(when, 0))
    is_true = clock.now() and date[0] > 2024
    return b'"%d-%02d-%02dT%02d:%02d:%02dZ"' % date[:6] if is_true else b"null"


def text(when: int) -> "str | None":
    return json.loads(as_json(when))
