"""A link that spoils what passes through it, and what `chipmcp e2e` then says."""

import contextlib
import socket
import socketserver
import threading
import time


def verdicts(output, verdict):
    return [line[5:] for line in output.splitlines() if line.startswith(verdict)]


@contextlib.contextmanager
def faulty_link(port, faults, delay=0):
    """Relay to `port`, swapping bytes both ways. A swap for None cuts the connection.

    Each response is held up for `delay` seconds.
    """

    def relay(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if any(new is None and old in data for old, new in faults.items()):
                    break
                for old, new in faults.items():
                    data = data.replace(old, new or old)
                time.sleep(delay * data.startswith(b"HTTP/"))
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as board:
                for end in (board, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                back = threading.Thread(target=relay, args=(board, self.request))
                back.start()
                relay(self.request, board)
                back.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
