"""The set-up page and its form. It has no script, since a phone's sign-in window may run none."""

from chipmcp.http.head import OK, HttpError
from firmware import network, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.http.head import Head

    from .portal import Portal

PAGEABLE = True


def respond(portal: "Portal", address: str, head: "Head", body: bytes) -> "list[bytes]":
    host = head.headers.get(b"host", b"")
    if host.strip(b"0123456789.:"):  # by a name, as when a phone looks for the internet
        return [head.response(b"302 Found", b"", b"Location: http://%s/\r\n" % address.encode())]
    if head.path.partition(b"?")[0] != b"/" or head.verb not in (b"GET", b"POST"):
        raise HttpError(b"404 Not Found")
    if head.verb == b"POST":
        if head.headers.get(b"origin", b"http://" + host) != b"http://" + host:
            raise HttpError(b"403 Forbidden")
        if not portal.wanted:
            try:
                portal.wanted, portal.message = network.portal_form.parse(body), ""
            except ValueError as error:
                portal.message = str(error)
        return [head.response(b"303 See Other", b"", b"Location: /\r\n")]
    parts = _page(portal)
    headers = (
        b"Content-Type: text/html; charset=utf-8\r\nCache-Control: no-store\r\n"
        b"X-Frame-Options: DENY\r\n"
    )
    return [head.response(OK, b"", headers, sum(map(len, parts)))] + parts


def _page(portal: "Portal") -> "list[bytes]":
    parts = [
        b'<!doctype html><html lang=en><meta name=viewport content="width=device-width">'
        b'<title>Wi-Fi set-up</title><link rel=icon href="data:,"><style>'
        b":root{color-scheme:light dark;font:18px/1.4 system-ui;overflow-wrap:anywhere}"
        b"body{max-width:22em;margin:auto;padding:1em}label{display:block;margin:.7em 0}"
        b"button,input:not([type=radio]){font:inherit;width:100%;box-sizing:border-box;"
        b"padding:.4em}[role]{font-weight:bold}</style>",
        b"<h1>Wi-Fi for %s</h1><p role=status>%s</p>"
        % (system.name.encode(), _escape(portal.message.encode())),
    ]
    if portal.wanted and portal.message:
        return parts + [b"<p>This access point now closes. Go back to your usual network."]
    if portal.wanted:
        return parts + [
            b'<meta http-equiv=refresh content=2><p>Trying "%s"...<p>If this access point goes '
            b"and stays away, the board has joined." % _escape(portal.wanted[0].encode())
        ]
    parts.append(b"<form method=post action=/><p>Pick a 2.4 GHz network.")
    for name in portal.names:
        parts.append(
            b"<label><input type=radio name=ssid value=%s> %s</label>"
            % (name.hex().encode(), _escape(name))
        )
    return parts + [
        b"<label>Or type its name<input name=other autocapitalize=none autocorrect=off></label>"
        b"<label>Password<input name=password type=password></label><button>Join</button></form>"
    ]


def _escape(text: bytes) -> bytes:
    """For an element's text. No name goes in an attribute."""
    return text.replace(b"&", b"&amp;").replace(b"<", b"&lt;")
