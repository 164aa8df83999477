"""Your own tools. Try them with `chipmcp sim`, and put them on a board with `chipmcp deploy`."""

from chipmcp import Server, Str


def setup(server: Server) -> None:
    """The firmware calls this once, as it starts."""

    @server.tool("Greet someone.", Str("name", "Who to greet", max=40), read_only=True)
    def greet(name: str) -> str:
        return "Hello, %s!" % name
