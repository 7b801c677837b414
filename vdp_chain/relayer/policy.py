"""What a relayer's operator decides."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import MAX_BATCH
from vdp_chain.protocol.values import ZERO_ADDRESS


@dataclass(frozen=True)
class RelayPolicy:
    #: The least fee for a response, in base units, for each token accepted. Zero stands for ether.
    least_fees: Mapping[str, int] = field(default_factory=lambda: {ZERO_ADDRESS: 0})
    #: If given, only surveys of these issuers' credentials are relayed.
    issuers: Collection[int] | None = None
    #: In wei. While gas costs more, responses wait.
    max_gas_price: int = 200 * 10**9
    batch_size: int = MAX_BATCH
    #: How long a response waits for a fuller batch, in seconds.
    wait: float = 10
    #: With less time than this left in a survey, nothing waits.
    deadline_margin: float = 300
    #: A transaction that isn't mined after this many seconds is replaced by a dearer one.
    stuck_after: float = 60

    def __post_init__(self) -> None:
        if not 1 <= self.batch_size <= MAX_BATCH:
            raise VdpError("invalid-setting", f"The batch size must be from 1 to {MAX_BATCH}.")
        if not (self.wait >= 0 and self.max_gas_price > 0):
            raise VdpError(
                "invalid-setting", "The wait can't be negative, and the gas price must be above 0."
            )
