"""A survey whose every piece of text tries to be something else."""

import json

import vdp_chain as vdp
from tests.support.world import survey_file
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import StatusList

MARKUP = "<script>window.pwned=1</script><img src=x onerror=window.pwned=1>\"'{{7*7}}"
FORMULA = "=CMD()|' /C calc'!A0"
ESCAPE = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e"
TITLE = f"</title>{MARKUP}{ESCAPE}" + "W" * 300
OPTIONS = ["<b>bold</b>", FORMULA, f"a;{FORMULA}", "@SUM(1)", "-1+1", f"x{ESCAPE}", "Ελλάς 日本"]
QUESTION_ID = "+<i>&by=/#"


def register(world, schema):
    """A new issuer with these bytes as its schema, and one credential published."""
    registry, key = world.chain.registry, world.chain.registry.registration(1).key
    world.send(registry.call("register", key, eddsa.key_hash(key), schema))
    issuer = registry.count()
    world.send(registry.publish(registry.state(issuer), StatusList(1, frozenset()), ()))
    return issuer


def open_hostile_survey(world):
    attributes = {
        "<u>pick</u>": {"type": "choice", "options": OPTIONS},
        "=size": {"type": "number", "min": -50, "max": 50},
    }
    fields = {"version": 1, "name": MARKUP, "attributes": attributes}
    issuer = register(world, vdp.Schema.from_bytes(json.dumps(fields).encode()).published())
    file = survey_file(
        title=TITLE,
        eligibility={"attribute": "<u>pick</u>", "at_least": FORMULA},
        questions=[
            {"text": FORMULA + ESCAPE, "id": QUESTION_ID, "attribute": "<u>pick</u>", "epsilon": 3},
            {"text": MARKUP, "attribute": "=size", "epsilon": 3},
        ],
    )
    return world.surveyor.open(world.surveyor.draft(file, issuer)).survey
