"""Code that is loaded from flash when it is used, and dropped when the heap is tight.

All of MCP at once would fill a small heap. So only the path of a plain tool call, and code that
waits, stay loaded. The rest lives here, and is reached as `overlays.batch.run(...)`. With room to
spare, nothing is ever dropped.

An overlay holds plain functions and no state. Whatever keeps one of its functions, objects or
coroutines keeps the whole module alive, so import nothing *from* an overlay.
"""

from ..heap import load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from . import (  # noqa: F401
        answers,
        batch,
        compaction,
        complaints,
        completion,
        conversion,
        envelope,
        facts,
        failures,
        handshake,
        http_admission,
        http_body,
        http_crowding,
        http_head,
        http_long_head,
        http_reading,
        http_refusal,
        http_sending,
        http_setup,
        http_sites,
        http_streams,
        http_verbs,
        json_shapes,
        json_strings,
        json_values,
        lifecycle,
        listen,
        long_text,
        mirroring,
        mishaps,
        paging,
        prompts,
        questions,
        quoting,
        raw_schema,
        registration,
        rehearsal,
        relief,
        reports,
        resources,
        results,
        schemas,
        session_ids,
        sessions,
        shortcut,
        task_starting,
        task_status,
        tasks,
        uri_template,
    )


def __getattr__(name: str) -> "Any":
    return load(__name__, name)
