"""A prover who is bound only by the constraints, and builds the rest of a witness round a lie."""

import copy
import gc
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from tools.constraints.derivation import Decomposition, Derivation, Rules
from tools.constraints.r1cs import R1cs
from tools.node_tools import compile_circuit, compile_unsimplified
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.encoding.statement import CircuitInputs

# circom names an anonymous component after its template and its place in the file.
_PLACE = re.compile(r"_\d+_\d+")


class UnsoundError(AssertionError):
    """The constraints accept a forgery, or leave a signal free. Only this kills a mutant."""


def readable(name: str) -> str:
    """Shorten a signal's name, by dropping `main.` and the places that circom adds."""
    return _PLACE.sub("", name).removeprefix("main.")


def shared_path(signals: Iterable[str]) -> list[str]:
    """Give the path from `main` to the innermost component that holds all these signals."""
    levels = zip(*(signal.split(".")[:-1] for signal in signals), strict=False)
    return [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]


@dataclass(frozen=True)
class Attempt:
    """Every signal's value."""

    wires: Sequence[int]
    #: The signals that nothing fixed, and that were set to zero.
    free: Sequence[int]


class Forger:
    """Builds witnesses for one circuit, honest or not, and finds which constraints refuse them."""

    def __init__(self, source: Path, written: R1cs) -> None:
        self.source = source
        #: A row for each constraint as the templates state it.
        self.written = written
        self._rules = Rules(written)
        self.names = [readable(name) for name in written.names]

    @cached_property
    def deployed(self) -> R1cs:
        """The simplified system that the proving key is made from."""
        return R1cs.read(compile_circuit(self.source).r1cs)

    @property
    def wide_decompositions(self) -> list[Decomposition]:
        """The numbers whose bits are so many that they could also spell the number plus p."""
        return [each for each in self._rules.decompositions.values() if not each.is_unique]

    def without(self, positions: Collection[int]) -> "Forger":
        """Give a forger for the written system less these rows. The deployed one stays as it is."""
        changed = copy.copy(self)
        changed._rules = self._rules.without(positions)
        changed.written = changed._rules.system
        return changed

    def wire(self, name: str) -> int:
        """Give the wire of the signal that has this readable name."""
        return self.names.index(name)

    def attempt(
        self,
        inputs: CircuitInputs,
        *,
        lies: Mapping[str, int] | None = None,
        divide: Callable[[int, int], tuple[int, int]] = divmod,
        aliased: str | None = None,
    ) -> Attempt:
        """Derive a witness in which `lies` sets signals. The component `aliased` spells n as n + p."""
        derivation = Derivation(self._rules)
        known = derivation.known
        told = {self.wire(name): value for name, value in (lies or {}).items()}
        derivation.assume(told | self._input_wires(inputs))

        # The two kinds of hint that the derivation can't reach.
        for number in self.wide_decompositions:
            if number.number in known:
                is_aliased = aliased is not None and self.names[number.number].startswith(aliased)
                derivation.assume(number.spelling(known[number.number] + is_aliased * SCALAR_ORDER))
        for dividend, divisor, quotient, remainder in self._divisions:
            if dividend in known and known.get(divisor):
                hints = divide(known[dividend], known[divisor])
                derivation.assume(dict(zip((quotient, remainder), hints, strict=True)))

        wires = range(len(self.names))
        # A signal that is in no row and isn't an output is as good as deleted.
        present = (w for w in wires if self.written.rows_of[w] or w <= self.written.outputs)
        return Attempt([known.get(w, 0) for w in wires], [w for w in present if w not in known])

    def refusals(self, attempt: Attempt) -> set[str]:
        """The component of each written constraint that the attempt breaks."""
        broken = self.written.broken_by(attempt.wires)
        paths = (shared_path(self.written.names[wire] for wire in row.wires) for row in broken)
        return {_PLACE.sub("", ".".join(path)) for path in paths}

    def simplified(self, attempt: Attempt) -> list[int]:
        """The attempt as a witness for the deployed system."""
        return [attempt.wires[self.written.wire_of[name]] for name in self.deployed.names]

    def _input_wires(self, inputs: CircuitInputs) -> dict[int, int]:
        """Give each input's wires their values. An array's are consecutive, in row-major order."""
        wires: dict[int, int] = {}
        for name, values in inputs.items():
            first = next(w for w, each in enumerate(self.names) if each.partition("[")[0] == name)
            wires.update(enumerate(values, first))
        return wires

    @cached_property
    def _divisions(self) -> list[list[int]]:
        signals = ("dividend", "divisor", "quotient", "remainder")
        return [
            [self.wire(name.removesuffix("quotient") + signal) for signal in signals]
            for name in self.names
            if name.endswith(".Divide.quotient")
        ]


#: One for each circuit. A mutation run puts a damaged one here.
FORGERS: dict[Path, Forger] = {}


def forger_for(source: Path) -> Forger:
    """Give the circuit's forger. Its constraints are read only once."""
    if source not in FORGERS:
        FORGERS[source] = Forger(source, R1cs.read(compile_unsimplified(source).r1cs))
        # The collector would otherwise walk all those rows again and again.
        gc.freeze()
    return FORGERS[source]
