"""A line between the browser and the server, which a test can cut."""

import contextlib
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target = ("127.0.0.1", urlsplit(url).port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.is_cut, self.open_sockets = False, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut(self):
        """Drop every connection, and refuse new ones until `mend` is called."""
        self.is_cut = True
        while self.open_sockets:
            _hang_up(self.open_sockets.pop())

    def mend(self):
        self.is_cut = False

    def verify_request(self, request, client_address):
        return not self.is_cut

    def server_close(self):
        self.shutdown()
        self.cut()
        super().server_close()


class _Forwarder(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as server:
            self.server.open_sockets += [self.request, server]
            threading.Thread(target=_copy, args=(server, self.request), daemon=True).start()
            _copy(self.request, server)


def _copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    _hang_up(target)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
