"""Nothing that a release offered to programs is lost. CI also checks that the snapshot is current."""

import pytest

from tests.formats.samples import SAMPLES, of_each_release
from tools.surface.snapshot import SNAPSHOT, losses

RELEASED = (SAMPLES / "surface.txt").read_text(encoding="utf-8")


@of_each_release
def test_no_released_name_is_lost(samples):
    released = (samples / "surface.txt").read_text(encoding="utf-8")
    assert list(losses(released, SNAPSHOT.read_text(encoding="utf-8"))) == []


@pytest.mark.parametrize(
    ("old", "new", "is_a_loss"),
    [
        ("error survey-full\n", "", True),
        ("GET /api/v1/surveys: offset limit", "GET /api/v1/surveys: offset", True),
        ("vdp verify: counted ", "vdp verify: is_counted ", True),
        ("vdp deploy: --key ", "vdp deploy: ", True),
        ("fields of Refund: amount ", "fields of Refund: ", True),
        ("verify(chain, response)", "verify(response, chain)", True),
        ("verify(chain, response)", "verify(chain, *, response)", True),
        ("verify(chain, response)", "verify(chain, response, key)", True),
        ("devnet(port=…)", "devnet(port)", True),
        ("*, owner=…, token=…)", "*, owner=…)", True),
        ("verify(chain, response)", "verify(chain, response, key=…, *, more=…)", False),
        ("*, owner=…, token=…)", "*, token=…, owner=…)", False),
        ("vdp deploy: --key ", "vdp deploy: --protocol --key ", False),
    ],
)
def test_what_counts_as_a_loss(old, new, is_a_loss):
    assert RELEASED.count(old) == 1
    assert len(list(losses(RELEASED, RELEASED.replace(old, new)))) == is_a_loss
