"""The first release's issuer and wallet go on to do all that a panel needs."""

import contextlib

import vdp_chain as vdp
from tests.formats.samples import PASSPHRASE, SAMPLES, upgrade
from tests.support.issuing import enrolling, invitations_in, longer, with_code

SITE, BERN = 2, 3


def test_they_extend_refresh_export_and_erase(chain, home, tmp_path, prover):
    """The issuer stays on the protocol 1 deployment, and the surveys go to the one beside it."""
    released, chain = chain, upgrade(chain)
    account, wallet = (
        vdp.development_account(chain.node),
        vdp.Wallet(home, PASSPHRASE, prover=prover),
    )
    ((_, spent),), surveyor = wallet.budget().spent, vdp.Surveyor(chain, account)
    fields = dict(vdp.SurveyFile.from_toml(SAMPLES / "survey.toml"))
    file = vdp.SurveyFile(**fields | {"questions": fields["questions"][2:3], "eligibility": None})
    issuer = vdp.Issuer(home, released, PASSPHRASE)
    with contextlib.closing(issuer), enrolling(released, issuer, tmp_path) as url:
        own, *others = vdp.read_roster(SAMPLES / "roster.csv", issuer.schema, keep=["site"])

        def open_survey():
            issuer.publish(account)
            return surveyor.open(surveyor.draft(file, issuer.id)).survey

        assert issuer.extend(longer(issuer.schema, site=["Bern"]), account).issuer == 2
        (followed,) = wallet.refresh(chain, lambda _: True, url=url)
        assert (followed.outcome, followed.followed) == ("by-invitation", (2,))
        found = wallet.review(chain, open_survey(), min_crowd=1)
        assert (found.obstacle, found.budget_left) == (None, wallet.budget().total - spent)

        # The release left the issuer no way to know its wallet, so the first change takes a code.
        moved = vdp.Person(own.id, with_code(own, SITE, 1).codes, own.kept)
        issuer.sync([moved, *others], out=tmp_path / "codes.csv", url=url)
        (row,) = invitations_in(tmp_path / "codes.csv")
        assert (row["id"], row["site"]) == ("007", "CGN")
        vdp.enrol(wallet, chain, row["link"])
        assert issuer.sync([with_code(own, SITE, BERN), *others]).invitations == []
        survey = open_survey()
        (refreshed,) = wallet.refresh(chain, lambda _: True)
        assert refreshed.changes == (("site", "Lyon", "Bern"),)
        response = wallet.answer(chain, survey, accept=["same-answer"], min_crowd=1)
        assert vdp.submit(chain, account, [response]).accepted == 1

        ((latest, total),) = wallet.budget().spent
        assert (latest.id, round(total - spent, 4), len(wallet.rewards(chain))) == (2, 2, 3)
        told = [each.survey for each in wallet.disclosures(chain) if each.about == "site"]
        assert sorted(told) == sorted([1, 2, 3, survey])
        assert issuer.export("007").values["site"] == "Bern"
        assert issuer.erase("007") == 1
        assert wallet.refresh(chain, lambda _: True)[0].outcome == "failed"
