"""The command line. Each module defines a typer `app`, and imports slow libraries on use."""
