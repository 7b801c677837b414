"""Checks a response off chain, and queues it if the survey can still pay for it."""

import dataclasses
import threading

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.node import Block
from vdp_chain.chain.submission import check_proof
from vdp_chain.chain.tokens import currency_at
from vdp_chain.errors import VdpError
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.survey import SurveyState, already_answered, survey_full
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.relayer.policy import RelayPolicy
from vdp_chain.relayer.queue import Queue, Ticket

_BLOCK_SECONDS = 12


class Intake:
    """Safe to call from many threads."""

    def __init__(self, chain: Chain, queue: Queue, address: str, policy: RelayPolicy) -> None:
        self._chain = chain
        self._queue = queue
        self._address = address
        self._policy = policy
        # By key, since nobody else can sign credentials with it, whatever id they register it under.
        self._issuer_keys = {
            chain.registry.state(issuer).key_hash for issuer in policy.issuers or ()
        }
        self._lock = threading.Lock()
        self._head_hash = ""
        self._states: dict[int, SurveyState] = {}

    def accept(self, response: Response) -> Ticket:
        # First what needs no node, so that junk costs no requests, and a repeat works without one.
        check_proof(response, self._chain.verifying_key)
        known = self._queue.ticket(response.nullifier)
        if known is not None and known.status != "failed":
            return known
        if response.relayer not in (self._address, ZERO_ADDRESS):
            raise VdpError(
                "wrong-relayer",
                f"The response pays its fee to {response.relayer}, not to this relayer. "
                "Answer again with --relayer, which costs no more privacy.",
            )

        head = self._chain.node.block()
        state = self._state(response.survey, head)
        response.check_made_for(state.inputs)
        self._check_terms(state)
        if self._chain.surveys.is_spent(state.id, response.nullifier, head.number):
            raise already_answered()
        node = self._chain.node
        # What counts is the time of the next block.
        soonest = node.now() if node.is_local else head.timestamp + _BLOCK_SECONDS
        dataclasses.replace(state, now=soonest).check_open()

        scope = state.inputs.scope
        ticket = self._queue.add(response, scope, head.number, state.room)
        if ticket is None:
            # A batch that was mined a moment ago is in both the chain's count and the queue's.
            spent = self._chain.surveys.is_spent
            counted = [
                sent for sent in self._queue.sent(scope) if spent(state.id, sent, head.number)
            ]
            ticket = self._queue.add(response, scope, head.number, state.room, counted)
        if ticket is None:
            raise survey_full(state.id)
        return ticket

    def _state(self, survey: int, head: Block) -> SurveyState:
        with self._lock:
            if head.hash != self._head_hash:
                self._head_hash, self._states = head.hash, {}
            states = self._states
        if survey not in states:
            states[survey] = self._chain.surveys.state(survey, head.number)
        return states[survey]

    def _check_terms(self, state: SurveyState) -> None:
        if (
            self._policy.issuers is not None
            and state.inputs.issuer_key_hash not in self._issuer_keys
        ):
            raise VdpError(
                "issuer-refused",
                f"This relayer doesn't serve survey {state.id}'s issuer. Use another route.",
            )
        least = self._policy.least_fees.get(state.token)
        if least is None:
            raise VdpError(
                "token-refused",
                f"This relayer doesn't take fees in the token at {state.token}. Use another route.",
            )
        if state.relayer_fee < least:
            currency = currency_at(self._chain.node, state.token)
            raise VdpError(
                "fee-too-low",
                f"Survey {state.id} pays a relayer {currency.format(state.relayer_fee)}, and this "
                f"one asks {currency.format(least)}. Use another route.",
            )
