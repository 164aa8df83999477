"""The one kind of failure that the command reports without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message is one line that says how."""
