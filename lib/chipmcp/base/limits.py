"""Every bound on what clients can make a server hold or wait for."""

from . import memory


class Limits:
    """Override any of these by name: Limits(body=4096)."""

    head = 8192  # bytes in an HTTP request's head
    body = 16384 if memory.has_psram else 4096  # bytes in a message
    nesting = 16  # levels of JSON
    batch = 16  # messages in a batch
    connections = 6
    streams = 3  # connections that only wait for notifications
    calls = 12  # async handlers under way, tasks and those that await an answer included
    tasks = 8
    sessions = 8  # sessions with no open stream whose subscriptions are remembered
    subscriptions = 16  # for each client
    queued_events = 24  # for each stream, unsent or kept for replay
    queued_bytes = 3072  # the same, in bytes

    request_seconds = 10  # to finish sending a request
    send_seconds = 10  # for a client to take the next part of a reply
    heartbeat_seconds = 10
    replay_seconds = 120  # to resume a broken stream
    question_seconds = 300  # to answer a question
    session_seconds = 3600  # of silence, after which subscriptions are forgotten
    task_seconds = 3600  # longest life of a task

    def __init__(self, **overrides: int) -> None:
        for name, value in overrides.items():
            # Times beyond the top figure would not survive the tick counter's wrap.
            if type(getattr(Limits, name, None)) is not int or not 0 < value <= 500_000:
                raise ValueError("%s=%r is not a limit from 1 to 500000" % (name, value))
            setattr(self, name, value)
