"""Over any sequence of calls, Questionnaires holds exactly what it owes, and no wei goes astray."""

import contextlib
import dataclasses
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support.world import new_address, survey_file
from vdp_chain import VdpError
from vdp_chain.chain.contracts.tokens import balance_in
from vdp_chain.protocol.values import ZERO_ADDRESS

pytestmark = pytest.mark.slow

# Recipient.Manner and QuirkyToken.Quirk. A fee from the recipient loses money outside the contract.
ACCEPTS, REVERTS, BURNS_GAS = 0, 1, 2
QUIRKS = (0, 2, 3, 4, 5, 6)
HOUR = 3600
EXPECTED_REFUSALS = {
    *("survey-full", "survey-closed", "already-answered", "survey-open", "nothing-to-refund"),
    *("no-credit", "withdrawal-refused"),
}
MUST_HAPPEN = (
    *("submitted", "credited", "refunded", "withdrawn", "extended in ether", "extended in a token"),
    *("filled an added place", "not extended when full", "not extended when closed"),
)


class Cast:
    """Three currencies, contracts that can turn hostile, and real responses that pay them."""

    def __init__(self, world):
        self.world, self.surveys = world, world.chain.surveys
        self.tokens = [world.deploy_built(name) for name in ("TestToken", "QuirkyToken")]
        self.currencies = [ZERO_ADDRESS, *(token.address for token in self.tokens)]
        self.hostile = [world.deploy_built("Recipient") for _ in range(2)]
        self.surveyor = self.hostile[0]
        self.payees = [*(each.address for each in self.hostile), new_address()]
        wallets = world.enrol(3)
        for wallet in wallets:
            wallet.set_budget(total=100)
        self.draft = world.surveyor.draft(survey_file(), world.issuer.id)
        for token in self.tokens:
            world.send(token.call("mint", self.surveyor.address, 10**30))
            self.as_surveyor(token.call("approve", self.surveys.address, 10**30))

        self.terms, self.responses = {}, {}
        for number, currency in enumerate([*self.currencies, ZERO_ADDRESS, self.currencies[2]]):
            terms = self.open(
                currency, 1000 + number, 7 * number, 2 + number % 3, (4 + number) * HOUR
            )
            survey = self.surveys.count()
            self.terms[survey] = terms
            self.responses[survey] = [
                world.answer(
                    wallet, survey, to=self.payees[n], relayer=self.payees[(n + number) % 3]
                )
                for n, wallet in enumerate(wallets)
            ]

    def as_surveyor(self, call):
        return self.world.send(self.surveyor.call("forward", call.to, call.data, value=call.value))

    def open(self, token, reward, fee, places, seconds):
        changes = {"token": token, "reward": reward, "relayer_fee": fee, "max_responses": places}
        terms = dataclasses.replace(
            self.draft.terms, closes_at=self.world.node.now() + seconds, **changes
        )
        self.as_surveyor(self.surveys.open(terms, b""))
        return terms

    def balance(self, currency, owner):
        return balance_in(self.world.node, currency, owner)


@pytest.fixture(scope="module")
def cast(shared_world):
    return Cast(shared_world)


def test_every_deposit_ends_as_rewards_fees_credits_or_refund(cast):
    world, surveys, seen = cast.world, cast.surveys, Counter()
    accounts = [(currency, payee) for currency in cast.currencies for payee in cast.payees]
    opening_balances = {account: cast.balance(*account) for account in accounts}
    with_responses = st.sampled_from(list(cast.responses))
    picks = st.lists(st.integers(0, 2), min_size=1, max_size=4)
    additions = st.sampled_from([(1, 0), (0, HOUR), (3, HOUR), (10_000, 0)])
    manners = st.sampled_from([REVERTS, BURNS_GAS, "re-enters", ACCEPTS])

    class Accounts(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.snapshot = world.snapshot()
            self.terms = dict(cast.terms)
            self.escrow = {survey: terms.escrow for survey, terms in self.terms.items()}
            self.counted = set()
            #: What each account should have gained, in its balance and its credit together.
            self.gains = Counter()

        def pay(self, survey, payee, amount):
            self.escrow[survey] -= amount
            self.gains[self.terms[survey].token, payee] += amount

        @contextlib.contextmanager
        def unless_refused(self, name):
            try:
                yield
                seen[name] += 1
            except VdpError as refusal:
                assert refusal.code in EXPECTED_REFUSALS
                seen[refusal.code] += 1

        @initialize(
            manner=manners,
            quirk=st.sampled_from(QUIRKS),
            survey=with_responses,
            picks=picks,
            added=st.none() | additions,
        )
        def begin(self, manner, quirk, survey, picks, added):
            """Left to chance, most runs would end before a payment had failed."""
            if added:
                self.extend(survey - 1, added)
            self.a_recipient_changes(1, manner)
            self.the_token_changes(quirk, cast.payees[0])
            self.submit(survey, picks)

        @rule(survey=with_responses, picks=picks)
        def submit(self, survey, picks):
            terms, responses = self.terms[survey], [cast.responses[survey][pick] for pick in picks]
            with self.unless_refused("submitted"):
                world.send(surveys.submit(responses))
                for response in responses:
                    has_room = self.escrow[survey] >= terms.reward + terms.relayer_fee
                    if has_room and response.nullifier not in self.counted:
                        self.counted.add(response.nullifier)
                        self.pay(survey, response.recipient, terms.reward)
                        self.pay(survey, response.relayer, terms.relayer_fee)
                seen["filled an added place"] += (
                    surveys.state(survey).responses > terms.max_responses
                )

        @rule(
            token=st.sampled_from(cast.currencies[:2]),
            reward=st.integers(0, 10**18),
            places=st.integers(1, 9),
        )
        def open(self, token, reward, places):
            terms = cast.open(token, reward, reward // 3, places, HOUR)
            survey = surveys.count()
            self.terms[survey], self.escrow[survey] = terms, terms.escrow
            # The surveyor passes ether through, but pays tokens from its own balance.
            self.gains[token, cast.surveyor.address] -= terms.escrow * (token != ZERO_ADDRESS)

        @rule(choice=st.integers(0, 20), added=additions)
        def extend(self, choice, added):
            survey, (places, seconds) = choice % len(self.terms) + 1, added
            terms, state = self.terms[survey], surveys.state(survey)
            call = surveys.extend(state, state.closes_at + seconds, state.max_responses + places)
            if places and terms.token == cast.currencies[2]:
                # What a token does to a deposit is no fault of the contract's books.
                self.the_token_changes(0, ZERO_ADDRESS)
            if state.status != "open":
                with pytest.raises(VdpError, match="The contract refused"):
                    cast.as_surveyor(call)
                seen[f"not extended when {state.status}"] += 1
                return
            cast.as_surveyor(call)
            deposit = places * (terms.reward + terms.relayer_fee)
            self.escrow[survey] += deposit
            self.gains[terms.token, cast.surveyor.address] -= deposit * (
                terms.token != ZERO_ADDRESS
            )
            seen["extended in ether" if terms.token == ZERO_ADDRESS else "extended in a token"] += 1

        @rule(which=st.integers(0, 1), manner=manners)
        def a_recipient_changes(self, which, manner):
            recipient = cast.hostile[which]
            if manner == "re-enters":
                selector = surveys.contract.call("withdraw", ZERO_ADDRESS, ZERO_ADDRESS).data[:4]
                world.send(recipient.call("reEnterWith", selector, 0))
            else:
                world.send(recipient.call("setManner", manner))

        @rule(quirk=st.sampled_from(QUIRKS), victim=st.sampled_from([ZERO_ADDRESS, *cast.payees]))
        def the_token_changes(self, quirk, victim):
            world.send(cast.tokens[1].call("setQuirk", quirk, victim))

        @rule(survey=with_responses)
        def close_and_wait(self, survey):
            if surveys.state(survey).closes_at > world.node.now() + HOUR + 600:
                cast.as_surveyor(surveys.contract.call("close", survey))
                world.pass_time(HOUR)

        @rule(choice=st.integers(0, 20))
        def refund(self, choice):
            survey = choice % len(self.terms) + 1
            with self.unless_refused("refunded"):
                world.send(surveys.contract.call("refund", survey))
                self.pay(survey, cast.surveyor.address, self.escrow[survey])

        @rule(choice=st.integers(0, 8))
        def withdraw(self, choice):
            owed = [account for account in accounts if surveys.credit(*account)] or accounts
            with self.unless_refused("withdrawn"):
                world.send(surveys.contract.call("withdraw", *owed[choice % len(owed)]))

        @invariant()
        def the_books_balance(self):
            owed = Counter()
            for survey, left in self.escrow.items():
                assert left >= 0
                owed[self.terms[survey].token] += left
            for account in accounts:
                credit = surveys.credit(*account)
                assert (
                    cast.balance(*account) + credit
                    == opening_balances[account] + self.gains[account]
                )
                owed[account[0]] += credit
                seen["credited"] += credit > 0
            for currency in cast.currencies:
                assert cast.balance(currency, surveys.address) == owed[currency]

        def teardown(self):
            """Once everyone behaves and every survey has ended, the contract is empty."""
            try:
                self.the_token_changes(0, ZERO_ADDRESS)
                world.pass_time(48 * HOUR)
                for which in range(2):
                    self.a_recipient_changes(which, ACCEPTS)
                for choice in range(len(self.terms)):
                    self.refund(choice)
                for account in accounts:
                    if surveys.credit(*account):
                        world.send(surveys.contract.call("withdraw", *account))
                        seen["withdrawn"] += 1
                self.the_books_balance()
                assert {
                    cast.balance(currency, surveys.address) for currency in cast.currencies
                } == {0}
            finally:
                world.revert(self.snapshot)

    # Chance seldom fills an added place, or tries to extend a survey that has ended.
    scripted, in_ether, in_a_token = Accounts(), 1, 2
    for step, *arguments in [
        (scripted.extend, in_ether - 1, (1, 0)),
        (scripted.submit, in_ether, [0, 1, 2]),
        (scripted.extend, in_ether - 1, (1, 0)),
        (scripted.extend, in_a_token - 1, (3, HOUR)),
        (scripted.close_and_wait, in_a_token),
        (scripted.extend, in_a_token - 1, (0, HOUR)),
    ]:
        step(*arguments)
        scripted.the_books_balance()
    scripted.teardown()

    run_state_machine_as_test(
        Accounts,
        settings=settings(
            max_examples=14,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert all(seen[name] for name in MUST_HAPPEN), seen
