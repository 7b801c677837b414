"""What a survey file needs beside it before it can be planned."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Self

from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.relaying.prices import Prices
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.values import date_of, day_of
from vdp_chain.surveyor.planning.earlier_surveys import EarlierSurveys

if TYPE_CHECKING:
    from vdp_chain.chain.connection import Chain


@dataclass(frozen=True)
class PlanSetting:
    """A schema, and what only a chain can add to it."""

    schema: Schema
    today: date = field(default_factory=lambda: datetime.now(UTC).date())
    currency: Currency | None = None
    #: How many credentials could answer if the survey opened now.
    crowd: int | None = None
    #: When the survey would open.
    now: int = field(default_factory=lambda: int(time.time()))
    prices: Prices = field(default_factory=Prices)
    earlier: EarlierSurveys = field(default_factory=EarlierSurveys)

    @classmethod
    def on_chain(
        cls, chain: "Chain", issuer: int, file: SurveyFile, *, beside: Sequence["Chain"] = ()
    ) -> Self:
        """Read the issuer's schema, crowd and earlier surveys, and the prices, from a chain.

        `beside` are the registry's other deployments, whose surveys share holders' budgets.
        """
        # Here, so that planning with no chain doesn't load the Ethereum libraries.
        from vdp_chain.chain.contracts.tokens import currency_at
        from vdp_chain.chain.deployment.other_deployments import with_others
        from vdp_chain.chain.sending.prices import prices_on

        encoding = chain.check_takes_surveys()
        registry, now = chain.registry, chain.node.now()
        schema, today = registry.registration(issuer).schema, date_of(day_of(now))
        wording = file.wording(today)
        words = encoding.pack(compile_survey(wording, schema))
        published = wording.published()
        return cls(
            schema=schema,
            today=today,
            currency=currency_at(chain.node, file.token or ETHER.address),
            crowd=len(registry.status_list(issuer, registry.state(issuer).publications)),
            now=now,
            prices=prices_on(chain, words, published),
            earlier=EarlierSurveys.on_chains(with_others(chain, beside), issuer),
        )
