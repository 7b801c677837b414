"""A proxy in front of a node, for injecting faults."""

import contextlib
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


@dataclass
class Failure:
    """A JSON-RPC error, in place of a result."""

    message: str
    code: int = -32000
    status: int = 200


class HangUp(Exception):  # noqa: N818 - an instruction, not an error
    """Raised by a fault: close the connection with no reply."""


class Proxy:
    """Set `fault` to a function of (method, params, forward).

    `forward(params=None)` asks the real node, and gives its result or a Failure. The fault returns
    either of those, or raises HangUp.
    """

    def __init__(self, target):
        self.url = None
        self.target = target
        self.fault = None
        self.requests = []
        self._pool = urllib3.PoolManager(maxsize=8, retries=False, timeout=60)

    def handle(self, method, params):
        def forward(changed=None):
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": changed or params}
            reply = self._pool.request("POST", self.target, json=body).json()
            if "error" in reply:
                return _Relayed(reply["error"])
            return reply["result"]

        self.requests.append((method, params))
        fault = self.fault
        return fault(method, params, forward) if fault else forward()


class _Relayed(Failure):
    def __init__(self, error):
        super().__init__(error["message"], error["code"])
        self.data = error.get("data")


@contextlib.contextmanager
def proxy_to(target):
    proxy = Proxy(target)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        # With a buffer, a reply's headers and body leave in one write.
        wbufsize = -1

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                outcome = proxy.handle(request["method"], request.get("params", []))
            except HangUp:
                self.close_connection = True
                return
            reply, status = {"result": outcome}, 200
            if isinstance(outcome, Failure):
                error = {"code": outcome.code, "message": outcome.message}
                reply, status = (
                    {"error": error | {"data": getattr(outcome, "data", None)}},
                    outcome.status,
                )
            body = json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            """Clients are killed in mid-request on purpose."""

    with Server(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
