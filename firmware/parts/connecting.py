"""Opens a part's hardware: at boot, and again for as long as that fails."""

from firmware import parts, say
from firmware.parts.part import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Part

PAGEABLE = True


def connect(part: "Part") -> bool:
    """If it fails, the part's reading says why."""
    facts = parts.facts(part.id)
    try:
        if "paged" in facts:
            part.driver = part.ask_paged_driver  # pyright: ignore[reportAttributeAccessIssue]
        else:
            module = __import__(parts.DRIVER % facts["type"], None, None, ("connect",))
            part.driver = module.connect(**facts["settings"])
    except Exception as error:
        if not part.reading:
            say("%s failed (%s), and will be tried again" % (part.id, failure(error)))
        part.reading = failure(error)
    return bool(part.driver)
