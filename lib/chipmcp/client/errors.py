"""What can go wrong with a call, besides the server's own McpError and a time-out."""


class ClientError(OSError):
    """The server gave no usable reply. The request may or may not have run."""

    status = 0  # HTTP's, if that was the cause


def too_large(limit: int) -> ClientError:
    return ClientError("the reply is larger than max_reply (%d bytes)" % limit)
