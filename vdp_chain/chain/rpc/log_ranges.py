"""Learns how many blocks a provider will give logs for at once."""

from vdp_chain.chain.rpc.provider_errors import stated_span, suggested_span

_FIRST_SPAN = 16
_FASTEST_GROWTH = 8
_COMFORTABLE_LOGS = 5_000
_SUCCESSES_BEFORE_TRYING_WIDER = 16
# No provider that cuts its replies short without saying so cuts them shorter than this.
_LEAST_SILENT_CAP = 100


class RangeSizer:
    """Chooses how many blocks to ask for, by how the earlier requests went."""

    def __init__(self) -> None:
        #: How many blocks to ask for next.
        self.span = _FIRST_SPAN
        self._limit: int | None = None
        self._growth = _FASTEST_GROWTH
        self._hold = 0
        self._fullest = 0
        self._silent_cap: int | None = None

    def refused(self, span: int, reason: str) -> None:
        """Narrow the span after any refusal: providers word "too large" in too many ways to list."""
        self._growth, self._hold = 2, _SUCCESSES_BEFORE_TRYING_WIDER
        self.span = max(1, span // 2)
        if 0 < (limit := stated_span(reason) or 0) < span:
            self.span = self._limit = limit
        elif 0 < (suggested := suggested_span(reason) or 0) < span:
            self.span = suggested

    def served(self, span: int, logs: int) -> None:
        """Narrow the span after a very full reply, or widen it after one with room to spare."""
        self._fullest = max(self._fullest, logs)
        comfortable = min(_COMFORTABLE_LOGS, self._silent_cap or _COMFORTABLE_LOGS)
        if logs > comfortable:
            self.span = max(1, span * comfortable // logs)
        elif self._hold:
            self._hold -= 1
        elif span == self.span:
            wider = span * min(self._growth, comfortable // max(logs, 1))
            self.span = min(wider, self._limit or wider)

    def may_be_cut_short(self, logs: int) -> bool:
        """Whether a reply has as many logs as the provider is suspected of stopping at."""
        return self._silent_cap is not None and logs >= self._silent_cap

    def logs_were_missing(self) -> None:
        """Suspect that the fullest reply was cut short, and believe none that full from now on."""
        if self._fullest >= _LEAST_SILENT_CAP:
            self._silent_cap = self._fullest
        self._fullest = 0

    def forget_suspicion(self) -> None:
        """Believe full replies again, since smaller requests didn't find the missing logs."""
        self._silent_cap, self._fullest = None, 0
