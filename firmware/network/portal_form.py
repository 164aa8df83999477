"""Reads the set-up page's form."""

PAGEABLE = True


def parse(body: bytes) -> "tuple[str, str]":
    """The network's name and password. A ValueError tells the user what to put right."""
    fields = {}
    try:
        for field in body.split(b"&"):
            name, _, value = field.partition(b"=")
            fields[name] = _unquote(value)
        ssid = fields.get(b"other") or bytes.fromhex(fields.get(b"ssid", b"").decode())
        password = fields.get(b"password", b"")
        wanted = ssid.decode(), password.decode()
    except ValueError:
        raise ValueError("A name and a password must be UTF-8 text.")
    if not 0 < len(ssid) <= 32 or min(ssid) < 32:
        raise ValueError("Pick a network, or type a name of up to 32 bytes.")
    if password and (not 8 <= len(password) <= 64 or min(password) < 32):
        raise ValueError("A password has 8 to 64 characters. An open network has none.")
    return wanted


def _unquote(value: bytes) -> bytes:
    parts = value.replace(b"+", b" ").split(b"%")
    for index in range(1, len(parts)):
        if len(byte := bytes.fromhex(parts[index][:2].decode())) != 1:
            raise ValueError
        parts[index] = byte + parts[index][2:]
    return b"".join(parts)
