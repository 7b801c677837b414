"""Changes a deployment behind its contracts' backs, for the audit to find."""

import vdp_chain as vdp
from vdp_chain.protocol.values import keccak256

# The storage slots of the surveys contract's mappings.
_SURVEYS, _COUNTS, _SPENT = 2, 3, 4
#: How many words of a stored survey come before its reward and fee.
_BEFORE_AMOUNTS = 16
#: How many words of a survey's counts come before its mapping of counters.
_BEFORE_COUNTERS = 2


def slot_of(mapping, *keys):
    for key in keys:
        mapping = int.from_bytes(keccak256(key.to_bytes(32) + mapping.to_bytes(32)))
    return mapping


def amounts_slot(survey):
    return slot_of(_SURVEYS, survey) + _BEFORE_AMOUNTS


def first_counts_slot(survey):
    return slot_of(slot_of(_COUNTS, survey) + _BEFORE_COUNTERS, 0)


def spent_slot(survey, nullifier):
    return slot_of(_SPENT, survey, nullifier)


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
    broken = world.deploy_built("AcceptingQuestionnaireVerifier", deployment.batch_verifier)
    true_code = world.node.code(deployment.verifier)

    def install(code):
        world.node.request("anvil_setCode", deployment.verifier, "0x" + code.hex())

    install(world.node.code(broken.address))
    return lambda: install(true_code)


def submit_unproved(world, survey, argument):
    """By the route that the verifier of `break_verifier` guards."""
    world.send(world.chain.surveys.contract.call("submit", survey, argument))
