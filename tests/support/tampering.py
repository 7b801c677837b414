"""Changes a deployment behind its contracts' backs, for the audit to find."""

from dataclasses import dataclass

import vdp_chain as vdp
from vdp_chain.protocol.values import keccak256

# The storage slots of the surveys contracts' mappings, which both protocols have in one order.
_SURVEYS, _COUNTS, _SPENT = 2, 3, 4


def slot_of(mapping, *keys):
    for key in keys:
        mapping = int.from_bytes(keccak256(key.to_bytes(32) + mapping.to_bytes(32)))
    return mapping


@dataclass(frozen=True)
class Layout:
    batch_verifier: str
    accepting_verifier: str
    #: How many words of a stored survey come before its reward and fee.
    before_amounts: int
    #: How many words of a survey's counts come before its mapping of counters, if it has one.
    before_counters: int | None

    def amounts(self, survey):
        return slot_of(_SURVEYS, survey) + self.before_amounts

    def first_counts(self, survey):
        start = slot_of(_COUNTS, survey)
        return start if self.before_counters is None else slot_of(start + self.before_counters, 0)

    def spent(self, survey, nullifier):
        return slot_of(_SPENT, survey, nullifier)


_LAYOUTS = {
    1: Layout("BatchVerifier", "AcceptingVerifier", 7, None),
    2: Layout("QuestionnaireBatchVerifier", "AcceptingQuestionnaireVerifier", 16, 2),
}


def layout_of(world):
    return _LAYOUTS[world.deployment.protocol]


def failures(world, survey=1, **options):
    """The details of the checks that an audit fails, by their names."""
    world.mine()
    found = vdp.audit_survey(vdp.Chain(world.node, world.deployment), survey, **options)
    assert found.ok == all(check.ok for check in found.checks)
    return {check.name: check.detail for check in found.checks if not check.ok}


def change_storage(world, slot, change):
    place = (world.deployment.surveys, hex(slot))
    value = change(world.node.number("eth_getStorageAt", *place, "latest"))
    world.node.request("anvil_setStorageAt", *place, f"0x{value:064x}")


def break_verifier(world):
    """Returns what mends it."""
    deployment = world.deployment
    broken = world.deploy_built(layout_of(world).accepting_verifier, deployment.batch_verifier)
    true_code = world.node.code(deployment.verifier)

    def install(code):
        world.node.request("anvil_setCode", deployment.verifier, "0x" + code.hex())

    install(world.node.code(broken.address))
    return lambda: install(true_code)


def submit_unproved(world, survey, argument):
    """By the route that the verifier of `break_verifier` guards."""
    world.send(world.chain.surveys.contract.call("submit", survey, argument))
