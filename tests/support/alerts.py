"""A loopback endpoint for alerts."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint(ThreadingHTTPServer):
    """`answer` is a status, bytes to send as they are, or None to say nothing until it changes."""

    def __init__(self, context):
        super().__init__(("127.0.0.1", 0), _Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.answer, self.requests, self.accepted = 200, [], []
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server
        self.alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = endpoint.answer
        endpoint.requests.append(self)
        if answer is None:
            while endpoint.answer is None and not endpoint.closing.wait(0.05):
                pass
        elif isinstance(answer, bytes):
            self.wfile.write(answer)
        else:
            endpoint.accepted += [self.alert] * (answer == 200)
            self.wfile.write(b"HTTP/1.1 %d Words\r\nContent-Length: 0\r\n\r\n" % answer)


@contextlib.contextmanager
def endpoint(context=None):
    """With an SSLContext, it serves HTTPS."""
    with Endpoint(context) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
