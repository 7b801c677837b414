"""The connection to a node, and the sizing of ranges."""

import contextlib
import gzip
import logging
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.proxy import Failure, HangUp
from vdp_chain.chain.rpc import node as node_module
from vdp_chain.chain.rpc import transport
from vdp_chain.chain.rpc.log_ranges import RangeSizer

KEY = "k3yThatMustStaySecret"
RESULT = b'{"jsonrpc": "2.0", "id": 0, "result": "0x7"}'


@contextlib.contextmanager
def answering(*replies):
    """A server that gives these (status, headers, body), one to a request."""
    waiting = list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, headers, body = waiting.pop(0)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield vdp.Node(f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


def hang_up(*_):
    raise HangUp


@pytest.mark.parametrize(
    "form", ["http://{host}/v3/{key}", "http://{host}/?apikey={key}", "http://me:{key}@{host}"]
)
@pytest.mark.parametrize(
    "fault",
    [
        lambda *_: Failure(f"unknown project {KEY.lower()}"),
        lambda *_: Failure(f"no access to /v3/{KEY}", status=401),
        lambda *_: Failure(f"rate limit for {KEY}", status=429),
        hang_up,
    ],
)
def test_an_api_key_reaches_no_error_and_no_log(proxy, caplog, form, fault):
    caplog.set_level(logging.DEBUG)
    node = vdp.Node(form.format(host=proxy.url.removeprefix("http://"), key=KEY))
    node.block()
    proxy.fault = fault
    with pytest.raises(vdp.VdpError) as caught:
        node.block()
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text + repr(caught.value)
    assert proxy.url in shown
    assert KEY.lower() not in shown.lower()


def test_the_programs_other_requests_are_still_logged(proxy, caplog):
    caplog.set_level(logging.DEBUG)
    vdp.Node(f"{proxy.url}/{KEY}").block()
    transport.HTTPProvider(f"{proxy.url}/theirs").make_request("eth_chainId", [])
    telling = {record.name for record in caplog.records if "/theirs" in record.getMessage()}
    assert {"web3.providers.HTTPProvider", "urllib3.connectionpool"} <= telling
    assert KEY not in caplog.text


def test_a_key_in_the_hosts_name_isnt_shown():
    assert vdp.Node(f"https://{'0a' * 16}.rpc.invalid/").name == "https://….rpc.invalid"


def test_retry_after_is_honoured(monkeypatch):
    waits = []
    monkeypatch.setattr(node_module, "_RATE_LIMIT_WAITS", (1, 2, 16))
    monkeypatch.setattr(time, "sleep", waits.append)
    limited = [(429, {"Retry-After": seconds}, b"") for seconds in ("7", "9999", "tomorrow")]
    with answering(*limited, (200, {}, RESULT)) as node:
        assert node.chain_id == 7
    assert waits == [7, 16, 16]


def test_a_compressed_reply_is_read_and_bounded_by_its_true_size(monkeypatch):
    monkeypatch.setattr(transport, "_LARGEST_REPLY_BYTES", 10_000)
    bodies = (RESULT + b" " * 9_000, RESULT + b" " * 1_000_000)
    replies = [(200, {"Content-Encoding": "gzip"}, gzip.compress(body)) for body in bodies]
    with answering(*replies) as node:
        assert node.number("eth_chainId") == 7
        with refused("node-error", "too large"):
            node.number("eth_chainId")


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        ((200, {}, b"<html>Welcome</html>"), "node-error", "no proper reply"),
        ((200, {}, b"[]"), "node-error", "no proper reply"),
        ((200, {}, b'{"error": "no \\u001b[2J way"}'), "node-error", r"no \\x1b\[2J way"),
        ((200, {"Content-Length": 500}, RESULT), "node-unreachable", "Can't reach"),
    ],
)
def test_a_reply_that_isnt_json_rpc(reply, code, words):
    with answering(reply) as node, refused(code, words):
        node.number("eth_chainId")


@pytest.mark.parametrize(
    ("reason", "span"),
    [
        ("range 1000000 exceeds limit of 10000", 10_000),
        ("You can make eth_getLogs requests with up to a 500 block range.", 500),
        ("You can make eth_getLogs requests with up to a 2K block range", 2_000),
        ("eth_getLogs is limited to a 10,000 range", 10_000),
        ("exceed maximum block range: 5000", 5_000),
    ],
)
def test_a_stated_limit_is_used_and_never_passed_again(reason, span):
    sizer = RangeSizer()
    sizer.refused(1_000_000, reason)
    for _ in range(50):
        assert sizer.span == span
        sizer.served(sizer.span, 0)


def test_a_suggested_range_is_used_and_later_outgrown():
    sizer = RangeSizer()
    sizer.refused(1_000_000, "more than 10000 results. Try with this block range [0x100, 0x1FF].")
    assert sizer.span == 256
    for _ in range(25):
        sizer.served(sizer.span, 0)
    assert sizer.span > 100_000


@pytest.mark.parametrize(
    ("largest", "batches"), [(100, [35]), (10, [35, 10, 10, 10, 5]), (0, [35, 10])]
)
def test_blocks_come_in_the_largest_batches_that_the_node_takes(
    world, monkeypatch, largest, batches
):
    world.mine(35)
    send, sizes = transport.HTTPProvider.make_batch_request, []

    def limited(provider, calls):
        sizes.append(len(calls))
        return send(provider, calls) if len(calls) <= largest else {"error": {"message": "no"}}

    monkeypatch.setattr(transport.HTTPProvider, "make_batch_request", limited)
    node = vdp.Node(world.url)
    assert node.blocks(range(35)) == [world.node.block(number) for number in range(35)]
    assert sizes == batches
    with refused("node-behind"):
        node.blocks(range(20, 2000, 100))
