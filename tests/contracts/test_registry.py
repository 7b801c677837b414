import pytest

from tools.stage import STATUS, plain
from tools.statements import KEY, SCHEMA
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.status_list import CAPACITY
from vdp_chain.protocol.identity.schema import MAX_PUBLISHED_BYTES
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256


@pytest.fixture(scope="module")
def registry(stage):
    return stage.registry


def test_registration_fixes_the_key_and_the_schema(stage, registry, accounts):
    event, stored = stage.registration.events["IssuerRegistered"], registry.getIssuer(1)
    assert (event["issuerId"], plain(event["key"])) == (1, list(KEY.public_key))
    assert bytes(stored["schemaHash"]) == keccak256(SCHEMA.published())
    assert stored["publisher"] == accounts[0]
    second = registry.register((1, 2), 3, b"", {"from": accounts[1]})
    assert second.events["IssuerRegistered"]["issuerId"] == registry.issuerCount() == 2
    assert plain(registry.getIssuer(1)) == plain(stored)


def test_registration_guards(registry, reverts):
    reverts("NotInField", registry.register, (1, 2), SCALAR_ORDER, b"")
    reverts("SchemaTooLong", registry.register, (1, 2), 3, bytes(MAX_PUBLISHED_BYTES + 1))
    assert registry.register.call((1, 2), SCALAR_ORDER - 1, bytes(MAX_PUBLISHED_BYTES)) == 2
    for unknown in (0, 2):
        reverts("UnknownIssuer", registry.getIssuer, unknown)


def test_a_publication_replaces_the_root(registry, accounts):
    sent = registry.publish(1, 2, STATUS.root, 7, CAPACITY, b"\0\0\5", {"from": accounts[0]})
    assert plain(sent.events["StatusPublished"].values()) == [1, 2, 7, CAPACITY, "0x000005"]
    stored = registry.getIssuer(1)
    assert (stored["statusRoot"], stored["publications"], stored["issued"]) == (7, 2, CAPACITY)


@pytest.mark.parametrize(
    ("error", "change"),
    [
        ("StalePublication", {"previous": 0}),
        ("StalePublication", {"number": 1}),
        # The one before it was lost in a reorg, though it had left the root as it was.
        ("StalePublication", {"number": 3}),
        ("NotInField", {"root": SCALAR_ORDER}),
        ("InvalidIssuedCount", {"issued": STATUS.issued - 1}),
        ("InvalidIssuedCount", {"issued": CAPACITY + 1}),
        ("MalformedRevocations", {"revoked": b"\1\2"}),
        ("UnknownIssuer", {"issuer": 2}),
    ],
)
def test_publication_guards(registry, reverts, error, change):
    valid = {
        "issuer": 1,
        "number": 2,
        "previous": STATUS.root,
        "root": 7,
        "issued": STATUS.issued,
        "revoked": b"",
    }
    reverts(error, registry.publish, *(valid | change).values())


def test_the_publisher_changes_only_when_the_nominee_accepts(registry, accounts, reverts):
    old, new, other = accounts[:3]
    publication = (1, 2, STATUS.root, 7, STATUS.issued, b"")
    reverts("NotPublisher", registry.nominatePublisher, 1, new, sender=new)
    registry.nominatePublisher(1, new, {"from": old})
    reverts("NotPublisher", registry.publish, *publication, sender=new)
    reverts("NotNominee", registry.acceptPublisher, 1, sender=other)

    registry.acceptPublisher(1, {"from": new})
    assert registry.getIssuer(1)["nominee"] == ZERO_ADDRESS
    reverts("NotPublisher", registry.publish, *publication, sender=old)
    assert registry.publish(*publication, {"from": new}).status == 1
