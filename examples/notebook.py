"""State that lives as long as the server: hooks open a file of notes, and close it again.

Serves http://127.0.0.1:8080/mcp, or the port given, until Ctrl-C.
"""

import asyncio
import sys

from chipmcp import Server, Str
from chipmcp.content import File
from chipmcp.http import serve

PATH, URI = "notes.txt", "notebook://notes"


class Notebook:
    def open(self) -> None:
        self.file = open(PATH, "a+b")
        self.file.seek(0)
        self.count = sum(1 for _ in self.file)
        print("opened with %d notes" % self.count)

    def add(self, text: str) -> None:
        self.file.write(" ".join(text.split()).encode() + b"\n")
        self.file.flush()  # no hook runs when the power fails
        self.count += 1

    def close(self) -> None:
        self.file.close()
        print("closed with %d notes" % self.count)


notebook = Notebook()
server = Server("notebook", "1.0.0")
server.on_startup(notebook.open)
server.on_shutdown(notebook.close)


@server.tool("Write a note down.", Str("text", "One line", min=1, max=200))
def add_note(text: str) -> str:
    notebook.add(text)
    server.resource_updated(URI)
    return "Saved as note %d." % notebook.count


@server.resource(URI, "Every note, one to a line.")
def notes() -> File:
    return File(PATH, text=True)


loop = asyncio.new_event_loop()
serving = loop.create_task(serve(server, port=int(sys.argv[1]) if sys.argv[1:] else 8080))
try:
    loop.run_until_complete(serving)
except KeyboardInterrupt:
    # MicroPython leaves its tasks as they are on Ctrl-C. Cancelling is what runs the hook.
    serving.cancel()
    try:
        loop.run_until_complete(serving)
    except asyncio.CancelledError:
        pass
