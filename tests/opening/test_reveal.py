"""A reveal publishes once, whatever is cut short, and junk among the postings blocks nothing."""

import json
import zlib

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.log_faults import log_ranges, on_logs
from tests.support.opened import HAPPY, ended, post, reveal_totals, with_wrong_sums
from vdp_chain.chain.opened_rows import PostingReader, rows_from_shares
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.chain.sending.job import Job
from vdp_chain.protocol.relaying.prices import GAS_CAP
from vdp_chain.protocol.sealing import posting
from vdp_chain.protocol.sealing.posting import Assembler, cut, pieces_of


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(posting, "PIECE_BYTES", 400)


def posted_rows(world, survey, chain=None):
    chain = chain or world.chain
    return PostingReader(chain, ended_survey(chain, survey.id)).require(chain.node.block()).rows


def true_rows(world, survey):
    return rows_from_shares(ended_survey(world.chain, survey.id), survey.shares)


def as_posted(document):
    return cut(zlib.compress(json.dumps(document).encode()))


def test_a_reveal_gives_the_contract_and_every_reader_the_true_counts(rewound, survey):
    done = vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares[::-1])
    assert (done.sent_totals, done.pieces, len(done.transactions)) == (True, 1, 2)
    happy = sum(given[HAPPY] for _, given in survey.answers)
    assert rewound.chain.surveys.histograms(survey.id, [HAPPY]) == {HAPPY: (24 - happy, happy)}
    rows = {row.heading.name: row for row in posted_rows(rewound, survey)}
    assert {name: row.heading.size for name, row in rows.items()} == {
        "": 24,
        "Democrat": 14,
        "Other": 10,
    }
    democrats = sum(given[HAPPY] for party, given in survey.answers if party == "Democrat")
    assert rows["Democrat"].histograms[HAPPY] == (14 - democrats, democrats)

    again = vdp.reveal(rewound.chain, rewound.funded_account(), survey.id, survey.shares)
    assert (again.sent_totals, again.transactions) == (False, ())


def test_the_command_says_what_it_publishes_and_asks_first(rewound, survey, command):
    nonce = rewound.nonce()
    asked = command("survey", "reveal", survey.id, *survey.flags)
    assert "with its tables by party? Anyone can then read them, for good" in asked.err
    assert "didn't tell holders that its results would be public" in asked.err
    assert command("survey", "reveal", survey.id, *survey.flags[:2], "--yes").status == 2
    assert (asked.status, rewound.nonce()) == (1, nonce)
    assert command.ok("survey", "reveal", survey.id, *survey.flags, "--yes")["sent_totals"]
    assert "nothing was sent" in command("survey", "reveal", survey.id, *survey.flags, "--yes").out


def test_wrong_shares_send_nothing(rewound, survey):
    first, second = survey.shares
    changed, nonce = with_wrong_sums(first), rewound.nonce()
    for shares in ([first], [first, first], rewound.surveys[1].shares, [changed, second]):
        with refused("invalid-share"):
            vdp.reveal(rewound.chain, rewound.account, survey.id, shares)
    assert rewound.nonce() == nonce


def test_the_contracts_refusals_have_plain_meanings(rewound, survey):
    contract, totals = rewound.chain.surveys, survey.tables.rows[0].parts
    with refused("sealed"):
        post(rewound, survey)
    with refused("invalid-share"):
        rewound.send(contract.reveal(rewound.surveys[1].id, totals))
    reveal_totals(rewound, survey)
    with refused("already-revealed"):
        reveal_totals(rewound, survey)
    empty = rewound.open_survey()
    with refused("survey-open", "revealed"):
        rewound.send(contract.reveal(empty, totals))
    rewound.pass_time(8 * 86400)
    with refused("no-responses"):
        rewound.send(contract.reveal(empty, totals))


@pytest.mark.parametrize("keeps_its_home", [True, False])
@pytest.mark.parametrize("step", [1, 3])
def test_a_reveal_that_was_cut_short_pays_nothing_twice(
    rewound, survey, small_pieces, monkeypatch, tmp_path, step, keeps_its_home
):
    nonce, offer = rewound.nonce(), Job._offer

    def dies_once_it_is_sent(job, signed):
        refusal = offer(job, signed)
        if signed.nonce == nonce + step - 1:
            raise KeyboardInterrupt
        return refusal

    def run(home):
        payer = vdp.Payer(rewound.account, tmp_path / home)
        return vdp.reveal(rewound.chain, payer, survey.id, survey.shares)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Job, "_offer", dies_once_it_is_sent)
        run("home")
    eventually(lambda: rewound.nonce() == nonce + step)
    done, needed = run("home" if keeps_its_home else "another"), 1 + len(pieces_of(survey.tables))
    assert rewound.nonce() - nonce == needed > step
    assert len(done.transactions) == (needed if keeps_its_home else needed - step)
    assert posted_rows(rewound, survey) == true_rows(rewound, survey)


def test_after_anothers_reveal_it_posts_only_the_tables(rewound, survey, small_pieces):
    reveal_totals(rewound, survey)
    with refused("no-tables", "nobody has posted"):
        posted_rows(rewound, survey)
    post(rewound, survey, pieces_of(survey.tables)[:1])
    with refused("no-tables", "1 piece posted so far"):
        posted_rows(rewound, survey)
    done = vdp.reveal(rewound.chain, rewound.funded_account(), survey.id, survey.shares)
    assert (done.sent_totals, done.pieces) == (False, len(pieces_of(survey.tables)))
    assert posted_rows(rewound, survey) == true_rows(rewound, survey)


def test_a_survey_with_no_tables_posts_none(rewound):
    survey = ended(rewound, {"Democrat": 5}, sealed={"min_group": 5})
    done = vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    assert (done.sent_totals, done.pieces) == (True, 0)


def test_junk_before_between_and_after_blocks_nothing(rewound, survey, small_pieces):
    reveal_totals(rewound, survey)
    first, *rest = pieces_of(survey.tables)
    renamed = survey.tables.to_json()
    renamed["rows"][1]["name"], renamed["rows"][2]["folded"] = "Republican", ["Democrat"]
    spoilt = [piece[:-1] + bytes([piece[-1] ^ 1]) for piece in (first, *rest)]
    junk = [b"", first[:41], *cut(b"not zlib"), *as_posted(renamed), *spoilt]
    other = rewound.funded_account()
    post(rewound, survey, [*junk, *pieces_of(rewound.surveys[1].tables)], other)
    with refused("no-tables"):
        posted_rows(rewound, survey)
    post(rewound, survey, [first])
    post(rewound, survey, spoilt[:1], other)
    post(rewound, survey, rest[::-1])
    post(rewound, survey, spoilt[:1])
    assert posted_rows(rewound, survey) == true_rows(rewound, survey)


def test_junk_is_never_inflated_or_checked_beyond_what_the_truth_could_need(
    rewound, survey, monkeypatch
):
    assembler, document = Assembler(ended_survey(rewound.chain, survey.id)), survey.tables.to_json()
    padded = zlib.compress(json.dumps(document).encode() + b" " * 10**6)
    assert assembler.add("anyone", *cut(padded)) is None
    tiny = {"table": None, "name": "", "size": 1, "parts": [{"words": ["0"], "blinding": "0"}]}
    with monkeypatch.context() as patch:
        patch.setattr(posting, "check_tables", lambda *_: pytest.fail("It was checked."))
        assert assembler.add("anyone", *as_posted(document | {"rows": [tiny] * 40})) is None
    assert assembler.add("anyone", *as_posted(document)) == true_rows(rewound, survey)


def test_a_node_that_hides_a_posting_is_caught_and_junk_is_read_once(rewound, survey, proxy):
    reveal_totals(rewound, survey)
    revealed_in = rewound.node.block().number
    post(rewound, survey, [b"junk"])
    chain = vdp.Chain(vdp.Node(proxy.url), rewound.deployment)
    reader = PostingReader(chain, ended_survey(chain, survey.id))
    proxy.requests.clear()
    assert [reader.read(rewound.node.block()) for _ in range(2)] == [None, None]
    ((first, _),) = log_ranges(proxy)
    assert rewound.node.block(first).timestamp == rewound.node.block(revealed_in).timestamp

    post(rewound, survey)
    proxy.fault = on_logs(lambda logs: logs[:-1])
    with refused("incomplete-logs"):
        reader.read(rewound.node.block())
    proxy.fault = None
    assert reader.read(rewound.node.block()).rows == true_rows(rewound, survey)


def test_the_largest_piece_fits_a_transaction(rewound, survey):
    reveal_totals(rewound, survey)
    piece = cut(b"\xff" * (posting.PIECE_BYTES + 1))[0]
    call = rewound.chain.surveys.post_tables(survey.id, piece)
    assert len(call.data) < 90_000
    assert rewound.send(call).gas_used < GAS_CAP / 3
