import random

import pytest

from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.crypto.status_list import CAPACITY, StatusList


def bit_under_root(status, serial):
    """Walks the path as the circuit does."""
    path, index = status.path(serial), serial // 128
    leaf = node = path[0][index % 4]
    for children in path:
        assert children[index % 4] == node
        node, index = poseidon(Tag.STATUS_NODE, *children), index // 4
    assert node == status.root
    return leaf >> serial % 128 & 1


@pytest.mark.parametrize("issued", [0, 1, 127, 128, 129, 512, 513, 70_000, CAPACITY])
def test_each_path_shows_exactly_whether_its_serial_is_valid(issued):
    source = random.Random(issued)
    revoked = {source.randrange(issued + 5) for _ in range(5)}
    status = StatusList(issued, revoked)
    for serial in {0, issued - 1, issued, CAPACITY - 1, *revoked}:
        if 0 <= serial < CAPACITY:
            valid = serial < issued and serial not in revoked
            assert bit_under_root(status, serial) == (serial in status) == valid
    assert len(status) == issued - sum(serial < issued for serial in revoked)


def test_it_holds_over_four_million_and_no_more_than_its_capacity():
    assert CAPACITY >= 4_000_000
    with pytest.raises(ValueError, match="at most"):
        StatusList(CAPACITY + 1)
