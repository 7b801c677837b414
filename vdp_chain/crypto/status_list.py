"""An issuer's status list: one bit for each serial, under a Poseidon tree."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from vdp_chain.crypto.poseidon import Tag, poseidon

LEAF_BITS = 128
ARITY = 4
DEPTH = 8
CAPACITY: int = LEAF_BITS * ARITY**DEPTH

#: For each level from the leaves up, all the children of a serial's ancestor.
StatusPath = tuple[tuple[int, ...], ...]


class StatusList:
    """The valid serials, which are those below `issued` that aren't among the revoked."""

    def __init__(self, issued: int, revoked: Iterable[int] = ()) -> None:
        if not 0 <= issued <= CAPACITY:
            raise ValueError(f"expected at most {CAPACITY} serials, got {issued}")
        self.issued = issued
        self.revoked = frozenset(serial for serial in revoked if 0 <= serial < issued)

    def __contains__(self, serial: int) -> bool:
        return 0 <= serial < self.issued and serial not in self.revoked

    def __len__(self) -> int:
        return self.issued - len(self.revoked)

    @property
    def root(self) -> int:
        """The tree's root, which the issuer publishes and a survey freezes."""
        return self._levels[DEPTH][0]

    def path(self, serial: int) -> StatusPath:
        """Give the nodes that lead from a serial's leaf to the root, whether or not it is valid."""
        if not 0 <= serial < CAPACITY:
            raise ValueError(f"expected a serial below {CAPACITY}")
        index = serial // LEAF_BITS
        return tuple(
            _children(self._levels[level], level, index // ARITY ** (level + 1))
            for level in range(DEPTH)
        )

    @cached_property
    def _levels(self) -> list[list[int]]:
        """Each level's nodes, as far as any serial below them was issued."""
        full, rest = divmod(self.issued, LEAF_BITS)
        leaves = [(1 << LEAF_BITS) - 1] * full + ([(1 << rest) - 1] if rest or not full else [])
        for serial in self.revoked:
            leaves[serial // LEAF_BITS] ^= 1 << serial % LEAF_BITS

        levels = [leaves]
        for level in range(DEPTH):
            nodes = levels[level]
            parents = range((len(nodes) + ARITY - 1) // ARITY)
            levels.append([_parent(_children(nodes, level, parent)) for parent in parents])
        return levels


def _children(nodes: list[int], level: int, parent: int) -> tuple[int, ...]:
    present = nodes[parent * ARITY : (parent + 1) * ARITY]
    return (*present, *[_empty(level)] * (ARITY - len(present)))


def _empty(level: int) -> int:
    return 0 if level == 0 else _parent((_empty(level - 1),) * ARITY)


# Most of a list is runs of full or empty leaves, whose subtrees repeat.
@lru_cache(maxsize=4096)
def _parent(children: tuple[int, ...]) -> int:
    return poseidon(Tag.STATUS_NODE, *children)
