"""A server for light wallets, and one in front of it that can lie."""

import base64
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import requests

import vdp_chain as vdp


@contextlib.contextmanager
def record_server(world, node_url=None):
    """Gives its URL, and a function that waits until it has read the whole chain."""
    chain = vdp.Chain(vdp.Node(node_url or world.url), world.deployment)
    index = vdp.Index.in_home(world.new_home(), chain)

    def catch_up():
        index.catch_up()
        chain.history.scan.complete()

    with contextlib.closing(index), vdp.serving(vdp.Services(chain, index)) as server:
        catch_up()
        yield server.url, catch_up


def changing(route, change):
    """A lie that gives `change(records)` for each range of one route, such as "openings/blocks"."""

    def lie(asked, reply):
        if asked == route:
            for found in reply["found"]:
                data = change([base64.b64decode(each) for each in found["data"]])
                found["data"] = [base64.b64encode(each).decode() for each in data]
        return reply

    return lie


def flipping(place, bits=1):
    """Changes one byte of the last record."""

    def change(records):
        last = bytearray(records[-1])
        last[place] ^= bits
        return [*records[:-1], bytes(last)]

    return change


def dropping(count):
    """Leaves out the last bytes of records that are joined together."""
    return lambda records: [records[0][:-count]]


class Relay:
    """Set `lie` to a function of a route under /records/ and the true reply."""

    def __init__(self):
        self.url, self.lie = None, None
        #: Each request's route, and the ranges that it asked for.
        self.asked = []
        #: As they came from the server, which compresses them.
        self.bytes = 0


@contextlib.contextmanager
def relay_to(target):
    relay = Relay()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with requests.get(target + self.path, timeout=60, stream=True) as reply:
                body = reply.content
                relay.bytes += reply.raw.tell() + len(self.path)
            parts = urlsplit(self.path)
            if route := parts.path.partition("/records/")[2]:
                relay.asked.append((route, parts.query.removeprefix("of=")))
                if relay.lie and reply.ok:
                    body = json.dumps(relay.lie(route, json.loads(body))).encode()
            self.send_response(reply.status_code)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        relay.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            server.shutdown()
