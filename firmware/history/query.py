"""self.get_history: shares the records out among at most 50 points."""

import firmware
from chipmcp import ToolError
from chipmcp.base import memory
from firmware import history, parts, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Pending
    from firmware.history.report import Report
    from firmware.history.tiers import Span

PAGEABLE = True

_STEPS = (300, 1800, 7200, 14400)  # the first three are the tiers' periods
_ROOM = 2 * memory.MODULE + 2000  # for the journal's code, and the tables


def get(part: str, hours: float, field: str) -> "Report | Pending":
    if part not in system.parts:
        raise ToolError("part must be one of %s." % ", ".join(parts.ids))
    if memory.has_room(_ROOM, True):
        return _report(part, hours, field)
    return firmware.patience.when_room(_ROOM, _report, part, hours, field)


def _report(part: str, hours: float, field: str) -> "Report":
    keys = history.recorder.keys_of(system.parts[part])
    if field not in keys:
        raise ToolError("field must be one of %s for %s." % (", ".join(sorted(keys)), part))
    wanted = [keys[field]]
    if "on" in keys or parts.facts(part)["fields"]["value"] == "flag":
        wanted.append(keys.get("on", keys["value"]))

    seconds = round(hours * 3600)
    step = min([step for step in _STEPS if seconds <= 49 * step])
    start, now, tallies = history.recorder.pending()
    first = (now - seconds) // step * step
    tables = {key: bytearray(16 * ((now - first - 1) // step + 1)) for key in wanted}
    _spread((start, now, tallies), tables, first, step)
    del tallies
    _gather(start, tables, first, step)
    memory.tidy()  # or what comes next would lie all over the heap
    heading = {
        "part": part,
        "field": field,
        "fields": sorted(keys),
        "unit": parts.facts(part, True).get("unit", "") if field == "value" else "",
    }
    return history.report.Report(heading, first, step, now, [tables[key] for key in wanted])


def _gather(before: int, tables: "dict[bytes, bytearray]", first: int, step: int) -> None:
    """Read the tier that suits the step, and of the finer ones what has yet to be merged."""
    coarsest = min(_STEPS.index(step), 2)
    for tier in range(coarsest + 1):
        with history.journal.Records("readings%d" % tier) as records:
            memory.relax()
            for span in history.tiers.spans(records, before, tier < coarsest):
                if span[1] <= first:
                    return
                _spread(span, tables, first, step)
                before = span[0]


def _spread(span: "Span", tables: "dict[bytes, bytearray]", first: int, step: int) -> None:
    """Give each point its share of the span."""
    start, end, tallies = span
    for key, table in tables.items():
        if tally := history.tiers.find(tallies, key):
            start = min(start, end - 1)
            last = min((end - first - 1) // step, len(table) // 16 - 1)
            for point in range(max(start - first, 0) // step, last + 1):
                begins = first + point * step
                share = (min(end, begins + step) - max(start, begins)) / (end - start)
                history.tiers.merge(table, 16 * point, tally, share)
