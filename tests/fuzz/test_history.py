"""A history server's replies. Whatever it says, a light wallet finds the truth or refuses."""

import base64
import copy
import json

import pytest

import vdp_chain as vdp
from tests.fuzz.campaign import no_refusal
from tests.fuzz.mutation import INTEGERS, changed_bytes, changed_json
from tests.support.flood import flood_world
from tests.support.light import record_server
from vdp_chain.chain.service import Service

pytestmark = pytest.mark.slow


def changed_reply(rng, reply):
    """Most are sound in shape, so that they reach the checks against the chain."""
    if rng.random() < 0.2:
        return changed_json(rng, reply)
    reply = copy.deepcopy(reply)
    found = rng.choice(reply["found"])
    records = [base64.b64decode(each) for each in found["data"]] or [b""]
    at = rng.randrange(len(records))
    start, record = rng.randrange(len(records[at]) + 1), records[at]
    number = rng.choice(INTEGERS)
    match rng.randrange(7):
        case 0:
            records[at] = changed_bytes(rng, record)
        case 1:
            records[at] = record[:start] + rng.randbytes(1) + record[start + 1 :]
        case 2:
            # A word of the ABI, which may be a length or an offset.
            start -= start % 32
            records[at] = record[:start] + (number % 2**256).to_bytes(32) + record[start + 32 :]
        case 3:
            records = rng.choices(records, k=rng.randrange(len(records) + 2))
        case 4:
            found["total"], records = number, rng.choice((records, []))
        case 5:
            reply["block"], records = number, rng.choice((records, []))
        case _:
            rng.shuffle(reply["found"])
    found["data"] = [base64.b64encode(each).decode() for each in records]
    return json.dumps(reply).encode()


def test_replies(fuzz, tmp_path, monkeypatch):
    monkeypatch.setattr(vdp.Chain, "check_code", lambda chain: None)
    exchange, true_replies, lies = Service._exchange, {}, {}

    def lying(service, path, body):
        if path not in true_replies:
            true_replies[path] = exchange(service, path, body)[1]
        try:
            return 200, json.loads(lies.get(path, json.dumps(true_replies[path])))
        except (ValueError, RecursionError):
            return 200, None

    def seen(home):
        chain = world.chain_at(world.url, server=url, home=home)
        review = wallet.review(chain, 2, min_crowd=1)
        listed = [each.to_json() for each in (*chain.list_surveys(), *chain.list_issuers())]
        return review.live.to_json(), review.crowd, review.obstacle, listed

    def make(rng):
        path = rng.choice(paths)
        return {path: changed_reply(rng, true_replies[path])}

    def read(given):
        home = world.new_home()
        lies.update(given)
        try:
            assert seen(home) == truth
        finally:
            lies.clear()
            # Nothing false was kept.
            with no_refusal():
                assert seen(home) == truth

    with flood_world(tmp_path) as world:
        (wallet,) = world.enrol()
        for responses in (3, 2):
            world.flood(world.open_survey(), responses)
        with record_server(world) as (url, _):
            monkeypatch.setattr(Service, "_exchange", lying)
            truth = seen(world.new_home())
            paths = sorted(true_replies)
            fuzz("history", 25, make, read)
