"""A trustee's own site, on this machine, which can be made to misbehave."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class CardSite(ThreadingHTTPServer):
    """It gives `content` with `status` and `headers` for any path, once `gate` is open."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.content, self.status, self.headers = b"", 200, {}
        self.connections, self.requests = 0, []
        self.gate = threading.Event()
        self.gate.set()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def get_request(self):
        self.connections += 1
        return super().get_request()

    def handle_error(self, *_):
        """Wallets hang up on a site that misbehaves."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.requests.append((self.path, dict(self.headers)))
        site.gate.wait()
        self.send_response(site.status)
        for header in site.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(site.content)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def card_site(tls=None):
    """Run a site until the block ends. With an SSL context, it speaks https."""
    with CardSite() as site:
        if tls is not None:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.gate.set()
            site.shutdown()
