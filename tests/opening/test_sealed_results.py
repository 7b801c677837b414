"""A sealed survey's results, from shares and after a reveal, through the index and the contract."""

import contextlib
import csv
import json
import sqlite3
import stat

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.log_faults import log_ranges, on_logs
from tests.support.opened import HAPPY, ended, post, reveal_totals, with_word_replaced
from tests.support.proxy import HangUp
from vdp_chain.indexer import postings, runs


def counts(results):
    return results.to_json()["questions"][-1]["counts"]


def true_counts(survey):
    happy = sum(given[HAPPY] for _, given in survey.answers)
    return [len(survey.answers) - happy, happy]


def figures(document):
    return {key: document.get(key) for key in ("responses", "questions", "by", "weights")}


def stored(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def test_the_index_follows_a_reveal_and_its_reorg(rewound, survey, open_index, database_url):
    index = open_index(database_url)
    assert (index.status().responses, index.survey(survey.id).kind) == (48, "sealed")
    assert {(each.answers, each.slots) for each in index.responses(survey.id)} == {((), ())}
    with refused("sealed"):
        index.results(survey.id)

    sealed = rewound.snapshot()
    reveal_totals(rewound, survey)
    unposted = rewound.snapshot()
    post(rewound, survey)
    index.catch_up()
    assert counts(index.results(survey.id)) == true_counts(survey)
    assert list(index.report(survey.id, by="party").breakdown.groups) == ["Democrat", "Other"]

    rewound.revert(unposted)
    rewound.mine(2)
    index.catch_up()
    with refused("no-tables", "nobody has posted"):
        index.report(survey.id, by="party")

    rewound.revert(sealed)
    rewound.mine(4)
    index.catch_up()
    with refused("sealed"):
        index.results(survey.id)
    vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    index.catch_up()
    assert (index.reorgs, counts(index.results(survey.id))) == (2, true_counts(survey))
    assert index.report(survey.id, by="party").to_json() == (
        vdp.on_chain_report(rewound.chain, survey.id, by="party").to_json()
    )


def test_a_reorg_of_sealed_responses_is_undone(rewound, open_index, database_url, monkeypatch):
    monkeypatch.setattr(runs, "RUN_LENGTH", 4)
    before = rewound.snapshot()
    ended(rewound, {"Democrat": 5})
    index = open_index(database_url)
    assert index.status().responses == 53
    rewound.revert(before)
    rewound.mine(4)
    assert index.catch_up().responses == 48


def test_a_reveal_that_the_node_hides_or_alters_is_not_indexed(rewound, survey, open_index, proxy):
    index = open_index()
    reveal_totals(rewound, survey)
    word = survey.tables.rows[0].parts[0].words[-1]
    for fault in (
        on_logs(lambda _: []),
        with_word_replaced(rewound.chain, word, word ^ 1),
        with_word_replaced(rewound.chain, word, word + 2**250),
    ):
        proxy.fault = fault
        with refused("incomplete-logs"):
            index.catch_up()
        assert index.survey(survey.id).kind == "sealed"
    proxy.fault = None
    index.catch_up()
    assert counts(index.results(survey.id)) == true_counts(survey)


def test_postings_are_fetched_only_when_wanted_and_then_kept(rewound, survey, open_index, proxy):
    vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    topic = rewound.chain.surveys.contract.abi.topic("TablesPosted")
    index = open_index()
    index.report(survey.id, population=100)
    assert (bool(log_ranges(proxy)), topic in json.dumps(proxy.requests)) == (True, False)
    first = index.report(survey.id, by="party").to_json()
    assert topic in json.dumps(proxy.requests)

    def down(*_):
        raise HangUp

    restarted, proxy.fault = open_index(), down
    assert restarted.report(survey.id, by="party").to_json() == first


def test_a_posting_that_is_reorged_while_it_is_read_is_not_kept(
    rewound, survey, open_index, monkeypatch
):
    reveal_totals(rewound, survey)
    unposted, store = rewound.snapshot(), postings.Postings._store
    post(rewound, survey)
    index = open_index()

    def after_a_reorg(*arguments):
        rewound.revert(unposted)
        rewound.mine(2)
        index.catch_up()
        store(*arguments)

    monkeypatch.setattr(postings.Postings, "_store", after_a_reorg)
    index.report(survey.id, by="party")
    with refused("no-tables"):
        index.report(survey.id, by="party")


def test_shares_give_the_results_and_leave_nothing_behind(rewound, survey, open_index, tmp_path):
    index, nonce = open_index(), rewound.nonce()
    before = stored(tmp_path / "index.db")
    assert counts(index.results(survey.id, shares=survey.shares)) == true_counts(survey)
    private = index.report(survey.id, by="party", shares=survey.shares).to_json()
    assert counts(vdp.on_chain_results(rewound.chain, survey.id, shares=survey.shares)) == (
        true_counts(survey)
    )
    assert (stored(tmp_path / "index.db"), rewound.nonce()) == (before, nonce)
    assert not index._estimate_plainly.cache
    with refused("sealed"):
        index.results(survey.id)
    with refused("no-rows"):
        index.rows(survey.id)

    vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    index.catch_up()
    assert figures(index.report(survey.id, by="party").to_json()) == figures(private)


def test_a_survey_of_two_parts_is_counted_through_both(rewound, open_index):
    questions = [{"id": f"q{n}", "text": f"Is {n} so?", "type": "yes-no"} for n in range(50)]
    survey = ended(rewound, {"Democrat": 5}, questions=questions)
    vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    index = open_index()
    assert index.survey(survey.id).to_json()["parts"] == 2
    found = [each["counts"][1] for each in index.results(survey.id).to_json()["questions"]]
    assert found == [sum(given[HAPPY + n] for _, given in survey.answers) for n in range(50)]


@pytest.mark.parametrize("source", [(), ("--on-chain",)])
def test_the_command_takes_every_option_with_shares(rewound, survey, command, tmp_path, source):
    earlier, weights = rewound.surveys[1], tmp_path / "weights.csv"
    weights.write_text(
        "question,option,count\nparty,Democrat,100\nparty,Independent,100\nparty,Republican,200\n"
    )
    table, page = tmp_path / "results.csv", tmp_path / "report.html"
    asked = ("results", survey.id, *source, "--by", "party", "--weights", weights)
    files = ("--csv", table, "--html", page)
    assert command.refused(*asked, *files)["code"] == "sealed"
    assert command.refused(*asked, *survey.flags[:2])["code"] == "invalid-share"
    assert command.refused(*asked, *survey.flags, *earlier.flags)["code"] == "invalid-share"
    half = command.refused(*asked, *survey.flags, "--compare", earlier.id, *files)
    assert (half["code"], half["message"][:28]) == ("sealed", "Can't compare with survey 2.")
    assert not table.exists()
    assert command(*asked, *survey.flags, "--csv", survey.flags[1]).status == 2

    both = (*earlier.flags, *survey.flags, "--compare", earlier.id)
    found = command.ok(*asked, *both, *files)
    assert (found["population"], found["weights"]["by"]) == (400, ["party"])
    assert found["by"]["groups"]["Other"]["estimate"] == pytest.approx(0.75)
    assert list(found["compare"]["questions"][-1]["groups"]) == ["Democrat", "Other"]
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert {(row["group"], row["responses"]) for row in rows if row["by"] == "party"} == {
        ("Democrat", "14"),
        ("Other", "10"),
    }
    folded = [row["option"] for row in rows if row["statistic"] == "folded group"]
    assert folded == ["Independent", "Republican", "not stated"]
    assert "not published" in page.read_text()
    assert {stat.S_IMODE(each.stat().st_mode) for each in (table, page)} == {0o600}
    shown = command(*asked, *both)
    assert "Independent, Republican" in shown.out
    assert "Nothing was published" in shown.err

    for each in (survey, earlier):
        vdp.reveal(rewound.chain, rewound.account, each.id, each.shares)
    assert figures(command.ok(*asked)) == figures(found)


def test_shares_are_refused_for_an_open_survey(rewound, survey):
    with refused("survey-open"):
        vdp.on_chain_report(rewound.chain, rewound.open_survey(), shares=survey.shares)


def test_show_and_list_say_how_a_survey_is_sealed(rewound, survey, command):
    shown = command("survey", "show", survey.id).out
    union = rewound.trustees[0].card
    assert f'{union.address}, said to be "Staff union"' in shown
    assert ("party (4 groups)" in shown, "sealed until both" in shown) == (True, True)
    reveal_totals(rewound, survey)
    listed = command("survey", "list").out.splitlines()
    assert ("full, revealed" in listed[1], "full, sealed" in listed[2]) == (True, True)
