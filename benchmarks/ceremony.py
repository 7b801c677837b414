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
    arguments = parser.parse_args()
    powers = ["--ptau", arguments.ptau.absolute()]
    powers += ["--allow-unknown-ptau"] if arguments.allow_unknown_ptau else []

    with tempfile.TemporaryDirectory() as scratch, vdp.devnet() as devnet:
        folder = Path(scratch)
        operator, holder = (Party(folder, name, devnet.url) for name in ("operator", "holder"))
        print("keys new:", operator("keys", "new", *powers, "--out", "0.zkey"), flush=True)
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
        print("deploy --key:", operator("deploy", "--key", "3.zkey", "--key-url", url))
        open_survey(operator, holder)
        holder("keys", "trust", verified.json["sha256"])

        chain = vdp.Chain(vdp.Node(devnet.url), vdp.Deployment.load(folder / "deployment.json"))
        home = folder / operator.name
        with (
            contextlib.closing(vdp.Index.in_home(home, chain)) as index,
            vdp.serving(vdp.Services(chain, index, key=chain.trusted_key(home)), port=port),
        ):
            consents = ("--min-crowd", 1, "--accept", "eligibility")
            answered = holder("wallet", "answer", 1, "--direct", *consents)
        print("wallet answer, with the key's download:", answered)
        print(f"Paid: {chain.node.balance(answered.json['recipient'])} wei")


def open_survey(operator: Party, holder: Party) -> None:
    """Enrol the holder with the election example's issuer, and open that example's survey."""
    operator("issuer", "init", EXAMPLE / "schema.toml")
    operator("issuer", "invite", EXAMPLE / "roster.csv", "--out", "codes.csv")
    with (operator.folder / "codes.csv").open() as file:
        code = next(csv.DictReader(file))["code"]
    holder("wallet", "request", "--issuer", 1, "--out", "request.json", stdin=code)
    operator("issuer", "issue", "request.json", "--out", "signed")
    holder("wallet", "import", "signed/request.json")
    operator("issuer", "publish")
    operator("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1)


if __name__ == "__main__":
    main()
