"""What the tests of SurveyGate share, for public and for sealed surveys."""

import pytest

from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.rpc.errors import NodeRefusedError

ONE, DAY, GRANT = 10**18, 86_400, 10**17
OPEN, AMENDED, TOO_FEW, NOT_SHOWN, PASSED, NOT_REVEALED = range(6)
VOTE_SLOT = 4
#: About the two coins: an answer is the truth three times in four.
VOTE = {"id": "vote", "text": "Pay it?", "type": "yes-no", "epsilon": 1.1}


class Vote:
    """An open survey, and the grants that hang on it."""

    def __init__(self, world, chain, abi, survey):
        self.world, self._chain, self._abi, self.id = world, chain, abi, survey
        self.live = chain.survey(survey)
        self.beneficiary = world.funded_account()

    def creation(self, **changes):
        rule = {
            "surveys": self._chain.surveys.address,
            "survey": self.id,
            "scope": self.live.survey.opening.scope,
            "slot": VOTE_SLOT,
            "bucket": 1,
            "threshold": ONE // 2,
            "least": 1,
        }
        arguments = [tuple((rule | changes).values()), self.beneficiary.address]
        return Call(None, self._abi.creation_code(arguments), GRANT)

    def grant(self, **changes):
        receipt = self.world.send(self.creation(**changes))
        return Contract(self.world.node, self._abi, receipt.contract)

    def extend(self, *, days=0, places=0):
        state = self._chain.surveys.state(self.id)
        terms = state.closes_at + days * DAY, state.max_responses + places
        self.world.send(self._chain.surveys.extend(state, *terms))

    def close(self):
        self._send("close")

    def share(self):
        return self._chain.surveys.contract.read("shareOf", self.id, VOTE_SLOT, 1)

    def refusal(self, call, sender=None):
        """The name of the error that a call would revert with."""
        fields = call.to_rpc() | {"from": (sender or self.world.account).address}
        with pytest.raises(NodeRefusedError) as caught:
            self.world.node.request("eth_call", fields, "latest")
        data, surveys = caught.value.revert, self._chain.surveys.contract.abi
        return (self._abi.decode_error(data) or surveys.decode_error(data))[0]

    def _send(self, function, *arguments):
        self.world.send(self._chain.surveys.contract.call(function, self.id, *arguments))
