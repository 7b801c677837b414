"""What a survey will cost in money, and whether its relayer's fee covers the gas."""

import contextlib
import dataclasses
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, Self

from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.protocol.defaults import LONGEST_WAIT
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.relaying.batch_gas import BatchGas, gas_to_open, gas_to_reveal, posted_bytes
from vdp_chain.protocol.relaying.mixing import Mixing
from vdp_chain.protocol.relaying.prices import Surcharge
from vdp_chain.protocol.relaying.traffic import Arrivals, Traffic
from vdp_chain.protocol.sealing.tables import tables_of
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.surveyor.planning.setting import PlanSetting
from vdp_chain.text import duration, quoted

#: The values of `batch_wait` that a plan may suggest.
_WAITS = {"1h": 3600, "6h": 6 * 3600, "1d": LONGEST_WAIT}
#: A longer wait is worth suggesting if it leaves at most this share of the gas.
_WORTH_WAITING = 0.8
_LEAST_PRICE, _MOST_PRICE = Decimal("1e-18"), Decimal("1e12")

#: In dollars, such as 2500 or "$2,500.50".
WrittenPrice = Decimal | float | str


@dataclass(frozen=True)
class Dollars:
    """The prices in dollars of one ether, and of one whole token of the survey's."""

    ether: Decimal | None = None
    token: Decimal | None = None

    @classmethod
    def of(cls, ether: WrittenPrice | None, token: WrittenPrice | None) -> Self:
        """Parse the prices as they were written. Either may be left out."""
        return cls(*(None if each is None else _price(each) for each in (ether, token)))

    def value(self, amount: int, currency: Currency = ETHER) -> Decimal | None:
        """Convert an amount in base units to dollars. None without that currency's price."""
        price = self.ether if currency.is_ether else self.token
        return None if price is None else price * Decimal(amount).scaleb(-currency.decimals)


@dataclass(frozen=True)
class Cost:
    """What a survey will cost its surveyor and its relayer.

    Amounts are in wei, except where they are said to be in the survey's currency. Those that need a
    price are None without it.
    """

    traffic: Traffic
    #: None if the survey has none, or is mixed.
    batch_wait: int | None
    #: A longer `batch_wait` that saves much of the gas, and the traffic with it.
    cheaper: tuple[str, Traffic] | None
    opening_gas: int
    #: The fork whose rules the gas is for.
    gas_rules: str
    currency: Currency
    #: For one response, in the survey's currency.
    reward: int
    relayer_fee: int
    gas_price: int | None
    surcharge: Surcharge | None
    dollars: Dollars
    #: The fewest responses that go together. It is 1 for a survey that isn't mixed.
    least_mix: int
    #: To publish a sealed survey's results and tables, which nobody has to. None for a public one.
    reveal_gas: int | None = None
    #: The bytes that the reveal posts, for which a rollup charges too.
    reveal_bytes: int = 0

    @property
    def gas_per_response(self) -> int:
        """The gas of all the batches, averaged over the responses."""
        return self.traffic.gas_per_response

    @property
    def data_fee(self) -> int | None:
        """A rollup's data fee for one response. None unless the chain charges one."""
        return None if self.surcharge is None else self.traffic.data_fee(self.surcharge)

    @property
    def relayer_fee_needed(self) -> int | None:
        """What one response costs its relayer, with nothing to spare."""
        if self.gas_price is None:
            return None
        return self.traffic.cost_per_response(self.gas_price, self.surcharge)

    @property
    def fee_needed_in_currency(self) -> int | None:
        """The relayer's fee needed, in the survey's currency. A token's needs both prices."""
        needed, ether, token = self.relayer_fee_needed, self.dollars.ether, self.dollars.token
        if needed is None or self.currency.is_ether:
            return needed
        if ether is None or token is None:
            return None
        return math.ceil((needed * ether / token).scaleb(self.currency.decimals - ETHER.decimals))

    @property
    def opening(self) -> int | None:
        """The most that opening the survey costs, with any data fee."""
        if self.gas_price is None:
            return None
        more = self.surcharge.on_opening(self.opening_gas) if self.surcharge else 0
        return self.opening_gas * self.gas_price + more

    @property
    def reveal(self) -> int | None:
        """The most that revealing a sealed survey costs, with any data fee."""
        if self.gas_price is None or self.reveal_gas is None:
            return None
        more = self.surcharge.on_reveal(self.reveal_bytes, self.reveal_gas) if self.surcharge else 0
        return self.reveal_gas * self.gas_price + more

    @property
    def rewards(self) -> int:
        """The rewards for all the planned responses, in the survey's currency."""
        return self.traffic.responses * self.reward

    @property
    def total(self) -> int | None:
        """The opening, any reveal, the rewards, and the fees offered or, if that is more, those needed.

        A token's amounts aren't in wei, so for one it is the gas alone.
        """
        if self.opening is None or (fee := self.relayer_fee_needed) is None:
            return None
        each = self.reward + max(fee, self.relayer_fee) if self.currency.is_ether else fee
        return self.opening + (self.reveal or 0) + self.traffic.responses * each

    @property
    def total_dollars(self) -> Decimal | None:
        """The whole cost in dollars. Unlike `total`, it has a token's rewards and fees too."""
        if self.opening is None or (fee := self.fee_needed_in_currency) is None:
            return None
        paid = self.rewards + self.traffic.responses * max(fee, self.relayer_fee)
        opening = self.dollars.value(self.opening + (self.reveal or 0))
        rest = self.dollars.value(paid, self.currency)
        return None if opening is None or rest is None else opening + rest

    def warnings(self) -> Iterator[str]:
        """Warn of a `batch_wait` that relayers won't follow, or a fee below the cost of gas."""
        if (self.batch_wait or 0) > LONGEST_WAIT:
            yield (
                f"By default a relayer holds a response for at most {duration(LONGEST_WAIT)}, "
                "whatever the batch_wait."
            )
        needed, currency = self.fee_needed_in_currency, self.currency
        if needed is None and not self.relayer_fee:
            # No fee is too little in any token.
            needed, currency = self.relayer_fee_needed, ETHER
        if needed is None or self.gas_price is None or self.relayer_fee >= needed:
            return
        yield (
            f"The relayer's fee of {self.currency.format(self.relayer_fee)} won't cover the gas, "
            f"which at {in_gwei(self.gas_price)} is about {roughly(needed, currency)} a response. "
            f"Relayers refuse such a fee, unless they bear the cost themselves. Raise relayer_fee.{self._saving()}"
        )

    def _saving(self) -> str:
        if self.cheaper is None:
            return ""
        written, longer = self.cheaper
        return f' With batch_wait = "{written}" the gas is {1 - longer.gas / self.traffic.gas:.0%} less.'

    def to_json(self) -> dict[str, Any]:
        """Give the `cost` part of a plan's JSON, with amounts in wei as strings."""
        amounts = {
            "gas_price": self.gas_price,
            "data_fee": self.data_fee,
            "relayer_fee_needed": self.relayer_fee_needed,
            "opening": self.opening,
            "reveal": self.reveal,
            "total": self.total,
        }
        needed = self.relayer_fee_needed
        dollars = {
            "relayer_fee_needed": None if needed is None else self.dollars.value(needed),
            "total": self.total_dollars,
        }
        return {
            "batch_wait": self.batch_wait,
            "batches": self.traffic.batches,
            "gas_rules": self.gas_rules,
            "gas_per_response": self.gas_per_response,
            "gas": self.traffic.gas,
            "opening_gas": self.opening_gas,
            "reveal_gas": self.reveal_gas,
            **{name: None if each is None else str(each) for name, each in amounts.items()},
            "dollars": {name: None if x is None else float(x) for name, x in dollars.items()},
        }


def cost_of(
    file: SurveyFile,
    wording: Wording,
    asked: Asked,
    setting: PlanSetting,
    respondents: int,
    dollars: Dollars,
) -> Cost:
    """Price a survey, supposing that its responses arrive evenly until the deadline."""
    currency = setting.currency or file.assumed_currency()
    if dollars.token is not None and currency.is_ether:
        raise VdpError("invalid-plan", "The survey pays in ether, so it takes no token's price.")
    gas = BatchGas(asked, setting.prices, is_token=not currency.is_ether)
    length = file.closes_at(setting.now) - setting.now
    least_mix = mixing.least_mix if (mixing := Mixing.of(asked, wording)) else 1
    batch_wait = wording.batch_wait if least_mix == 1 else None
    arrivals = Arrivals(respondents, file.max_responses, length, batch_wait, least_mix)
    traffic = Traffic.of(arrivals, gas)
    reward, relayer_fee = file.amounts(currency)
    rows = _most_rows(wording, asked, setting, respondents)
    return Cost(
        traffic=traffic,
        batch_wait=batch_wait,
        cheaper=_cheaper(arrivals, gas, traffic),
        opening_gas=gas_to_open(asked, len(wording.published()), setting.prices.rules),
        gas_rules=setting.prices.rules.name,
        currency=currency,
        reward=reward,
        relayer_fee=relayer_fee,
        gas_price=setting.prices.gas_price,
        surcharge=setting.prices.surcharge,
        dollars=dollars,
        least_mix=least_mix,
        reveal_gas=gas_to_reveal(asked, respondents, rows, setting.prices.rules)
        if asked.seal
        else None,
        reveal_bytes=posted_bytes(asked, rows) if asked.seal else 0,
    )


def roughly(amount: int, currency: Currency = ETHER) -> str:
    """Format an amount rounded up to three figures, so that a fee copied from it is enough."""
    unit = 10 ** max(len(str(amount)) - 3, 0)
    return currency.format(-(-amount // unit) * unit)


def in_gwei(price: int) -> str:
    """Format a gas price, given in wei, as roughly so many gwei."""
    return roughly(price, dataclasses.replace(ETHER, symbol="gwei", decimals=9))


def _most_rows(wording: Wording, asked: Asked, setting: PlanSetting, respondents: int) -> int:
    """Count the rows that a sealed survey's tables can open, among so many respondents."""
    if wording.sealed is None or asked.seal is None:
        return 0
    tables = tables_of(wording.sealed.by, asked.seal.groups, setting.schema, wording.as_of)
    return sum(min(len(each.groups), respondents // wording.sealed.min_group) for each in tables)


def _price(written: WrittenPrice) -> Decimal:
    # A comma anywhere but between thousands may be a decimal one, so it stays and is refused.
    plain = str(written).strip().removeprefix("$")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", plain):
        plain = plain.replace(",", "")
    with contextlib.suppress(InvalidOperation):
        if _LEAST_PRICE <= (price := Decimal(plain)) <= _MOST_PRICE:
            return price
    raise VdpError(
        "invalid-plan",
        f"{quoted(str(written))} isn't a price in dollars. Give a number above 0, such as 2500.50.",
    )


def _cheaper(arrivals: Arrivals, gas: BatchGas, traffic: Traffic) -> tuple[str, Traffic] | None:
    found = None
    for written, wait in _WAITS.items():
        longer = Traffic.of(dataclasses.replace(arrivals, batch_wait=wait), gas)
        if longer.gas <= _WORTH_WAITING * (found[1] if found else traffic).gas:
            found = written, longer
    return found
