"""A whole key ceremony among three parties, through to a paid answer under its key."""

import argparse
import contextlib
import csv
import tempfile
from pathlib import Path

import vdp_chain as vdp
from benchmarks.timed_command import Party
from vdp_chain.chain.devnet import free_port
from vdp_chain.demo.run import EXAMPLE


def main() -> None:
    """Time each command of the ceremony, and check that the key lists every contribution."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptau", type=Path, help="prepared powers of tau")
    parser.add_argument("--allow-unknown-ptau", action="store_true")
    parser.add_argument("--sealed", action="store_true", help="for the sealed circuit")
    arguments = parser.parse_args()
    kind = ["--sealed"] if arguments.sealed else []
    powers = ["--ptau", arguments.ptau.absolute()]
    powers += ["--allow-unknown-ptau"] if arguments.allow_unknown_ptau else []

    with tempfile.TemporaryDirectory() as scratch, vdp.devnet() as devnet:
        folder = Path(scratch)
        operator, holder = (Party(folder, name, devnet.url) for name in ("operator", "holder"))
        print("keys new:", operator("keys", "new", *kind, *powers, "--out", "0.zkey"), flush=True)
        hashes = []
        for turn in (1, 2, 3):
            party = Party(folder, f"party-{turn}", devnet.url)
            done = party("keys", "contribute", f"{turn - 1}.zkey", f"{turn}.zkey")
            hashes.append(done.json["contribution"])
            print(f"keys contribute, party {turn}:", done, flush=True)
        verified = operator("keys", "verify", "3.zkey", *powers)
        print("keys verify:", verified, flush=True)
        if [each["hash"] for each in verified.json["contributions"]] != hashes:
            raise SystemExit("The verified key doesn't list the three contributions.")

        port = free_port()
        url = f"http://127.0.0.1:{port}"
        print("deploy --key:", operator("deploy", *kind, "--key", "3.zkey", "--key-url", url))
        enrol(operator, holder)
        holder("keys", "trust", verified.json["sha256"])

        chain = vdp.Chain(vdp.Node(devnet.url), vdp.Deployment.load(folder / "deployment.json"))
        home = folder / operator.name
        with (
            contextlib.closing(vdp.Index.in_home(home, chain)) as index,
            vdp.serving(vdp.Services(chain, index, key=chain.trusted_key(home)), port=port),
        ):
            consents = ["--min-crowd", "1", "--accept", "eligibility"]
            if arguments.sealed:
                open_sealed_survey(operator, verified.json["sha256"])
                # These trustees have no sites at which the wallet could confirm their cards.
                consents += ["--accept", "trustees"]
            else:
                open_survey(operator)
            answered = holder("wallet", "answer", 1, "--direct", *consents)
        print("wallet answer, with the key's download:", answered)
        print(f"Paid: {chain.node.balance(answered.json['recipient'])} wei")


def enrol(operator: Party, holder: Party) -> None:
    """Start the election example's issuer, and enrol the holder with it."""
    operator("issuer", "init", EXAMPLE / "schema.toml")
    operator("issuer", "invite", EXAMPLE / "roster.csv", "--out", "codes.csv")
    with (operator.folder / "codes.csv").open() as file:
        code = next(csv.DictReader(file))["code"]
    holder("wallet", "request", "--issuer", 1, "--out", "request.json", stdin=code)
    operator("issuer", "issue", "request.json", "--out", "signed")
    holder("wallet", "import", "signed/request.json")
    operator("issuer", "publish")


def open_survey(operator: Party) -> None:
    """Open the election example's public survey."""
    operator("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1)


def open_sealed_survey(operator: Party, key_hash: str) -> None:
    """Have two new trustees, who trust that key, accept the example's sealed survey, and open it."""
    trustees = [Party(operator.folder, name, operator.rpc) for name in ("union", "office")]
    survey = (EXAMPLE / "sealed.toml", "--issuer", 1)
    cards, acceptances = [], []
    for trustee in trustees:
        trustee("keys", "trust", key_hash)
        trustee("trustee", "init", "--name", trustee.name, "--out", f"{trustee.name}.card")
        cards += ["--trustee", f"{trustee.name}.card"]
    operator("survey", "propose", *survey, *cards, "--out", "proposal.json")
    for trustee in trustees:
        trustee("trustee", "accept", "proposal.json", "--out", f"{trustee.name}.acceptance")
        acceptances += ["--acceptance", f"{trustee.name}.acceptance"]
    operator("survey", "create", *survey, *acceptances)


if __name__ == "__main__":
    main()
