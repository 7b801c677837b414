"""Fetching and judging trustees' cards. Every request here is for a server that the test starts."""

import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.card_site import card_site
from tests.support.world import new_address
from vdp_chain.protocol.sealing.card import CARD_PATH, Card
from vdp_chain.wallet.review import card_fetching
from vdp_chain.wallet.review.card_fetching import fetch_cards, is_public_address
from vdp_chain.wallet.review.trustees import check_trustees

CARD = Card(name="Staff union", address=new_address())


def at(url):
    return CARD.trustee.model_copy(update={"url": url})


def fetched(url, is_local=True):
    return fetch_cards([at(url)], is_local=is_local)[0]


@pytest.fixture
def site():
    with card_site() as running:
        running.content = CARD.to_bytes()
        yield running


@pytest.fixture
def names(monkeypatch):
    """Makes every name under .test this machine's, and lists those that were looked up."""
    look_up, asked = socket.getaddrinfo, []

    def on_this_machine(host, *arguments, **options):
        if host.endswith(".test"):
            asked.append(host)
            host = "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", on_this_machine)
    monkeypatch.setenv("no_proxy", "*")
    return asked


@pytest.fixture
def secure_site(tmp_path, monkeypatch):
    """A site with a trusted certificate for union.test."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=union.test"), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("union.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    (path := tmp_path / "site.pem").write_bytes(certificate.public_bytes(pem) + private)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with card_site(context) as running:
        running.content = CARD.to_bytes()
        yield running


def test_a_card_is_fetched_from_below_the_site_with_no_password(site, tmp_path, monkeypatch):
    (netrc := tmp_path / "netrc").write_text("default login holder password private")
    monkeypatch.setenv("NETRC", str(netrc))
    cards = fetch_cards([at(None), at(f"{site.url}/union/")], is_local=True)
    ((path, headers),) = site.requests
    assert (cards, path) == ((None, CARD.trustee), f"/union{CARD_PATH}")
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 404},
        {"content": b"<html>"},
        {"content": CARD.to_bytes() + b" " * 9_000},
        {"content": CARD.to_bytes().replace(b"vdp-trustee-card", b"vdp-response")},
    ],
)
def test_what_is_no_card_confirms_nothing(site, fault):
    vars(site).update(fault)
    assert (fetched(site.url), len(site.requests)) == (None, 1)


def test_no_redirect_is_followed(site):
    with card_site() as first:
        first.status, first.headers = 302, {"Location": site.url + CARD_PATH}
        assert (fetched(first.url), len(first.requests), site.connections) == (None, 1, 0)


def test_a_silent_site_is_left_behind(site, monkeypatch):
    monkeypatch.setattr(card_fetching, "_SECONDS", 0.05)
    site.gate.clear()
    assert fetched(site.url) is None


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "2130706433", "union.test"])
def test_off_a_local_chain_this_machine_is_never_connected_to(secure_site, names, host):
    assert fetched(f"https://{host}:{secure_site.server_port}", is_local=False) is None
    assert secure_site.connections == 0


def test_off_a_local_chain_it_takes_https_and_the_names_own_certificate(
    site, secure_site, names, monkeypatch
):
    monkeypatch.setattr(card_fetching, "is_public_address", "127.0.0.1".__eq__)
    assert (fetched(site.url, is_local=False), site.connections) == (None, 0)

    host = f"union.test:{secure_site.server_port}"
    assert fetched(f"https://{host}", is_local=False) == CARD.trustee
    # A second lookup could have given another address than the one that was checked.
    assert names == ["union.test"]
    assert fetched(f"https://other.test:{secure_site.server_port}", is_local=False) is None
    assert [headers["Host"] for _, headers in secure_site.requests] == [host]


def test_only_the_internets_addresses_are_public():
    """These are only classified, and nothing is sent."""
    private = ["10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0"]
    private += ["224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::10.0.0.1"]
    private += ["::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"]
    public = ["11.0.0.1", "2a00::1", "64:ff9b::11.0.0.1"]
    assert list(filter(is_public_address, [*private, *public])) == public


@pytest.mark.parametrize(
    ("url", "card", "status"),
    [
        ("https://union.example", CARD, "confirmed"),
        ("https://union.example", None, "unconfirmed"),
        ("https://union.example", Card(name="Other", address=CARD.address), "contradicted"),
        ("https://union.example", Card(name=CARD.name, address=new_address()), "contradicted"),
        ("https://Issuer.example.:8443/union", CARD, "issuers-site"),
        ("http://localhost:8000", CARD, "issuers-site"),
        ("http://127.0.0.1:8001", CARD, "confirmed"),
    ],
)
def test_a_card_is_compared_with_the_wording(url, card, status):
    enrolled_at = ["https://issuer.example/vdp", "http://127.0.0.1:8000"]
    assert [each.status for each in check_trustees([at(url)], [card], enrolled_at)] == [status]


def test_a_site_is_shown_so_that_no_letter_passes_for_another():
    (check,) = check_trustees([at("https://uni\u043en.example")], [CARD], [])
    assert "https://xn--" in check.sentence
