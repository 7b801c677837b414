"""`vdp export-contracts`: what it writes, and that other compilers take it."""

import json

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.compilers import COMPILERS, compiled
from tools.interfaces import OLDEST_SOLC, interface_files
from vdp_chain import artifacts

IMPLEMENTED_BY = {
    "IIssuerRegistry": "IssuerRegistry",
    "IQuestionnaires": "Questionnaires",
    "IResults": "Questionnaires",
    "ISealedSurveys": "SealedSurveys",
}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_packaged_interfaces_are_the_sources():
    assert files_in(artifacts.INTERFACES) == dict(interface_files()), "Run `make generate`."


@pytest.mark.parametrize("compiler", COMPILERS)
def test_it_compiles_alone_to_the_deployed_contracts_abi(tmp_path, compiler):
    vdp.export_contracts(tmp_path)
    version, contracts = compiled(tmp_path, compiler)
    assert (version == OLDEST_SOLC) == (compiler == "oldest")
    assert contracts["Grant"]["evm"]["bytecode"]["object"]
    for interface, name in IMPLEMENTED_BY.items():
        deployed = json.loads((tmp_path / "abi" / f"{name}.json").read_bytes())
        declared = contracts[interface]["abi"]
        assert len(declared) > 5
        assert [
            each for each in map(on_the_wire, declared) if each not in on_the_wire(deployed)
        ] == []


def on_the_wire(entry):
    """Without the names of arguments, which an implementation may choose."""
    if isinstance(entry, list):
        return list(map(on_the_wire, entry))
    if not isinstance(entry, dict):
        return entry
    unseen = ("name", "internalType") if "internalType" in entry else ()
    return {key: on_the_wire(value) for key, value in entry.items() if key not in unseen}


def test_the_command_needs_no_chain_and_can_be_run_again(command, tmp_path):
    folder = tmp_path / "new folder/vdp"
    written = command.ok("export-contracts", folder)
    assert sorted(written["files"]) == sorted(map(str, files_in(folder)))
    assert command.ok("export-contracts", folder) == written


def test_a_changed_file_is_replaced_only_when_that_is_confirmed(command, tmp_path):
    folder = tmp_path / "vdp"
    vdp.export_contracts(folder)
    (folder / "examples/Mine.sol").write_text("// Mine")
    original, grant = files_in(folder), folder / "examples/Grant.sol"
    grant.write_bytes(original[grant].replace(b"funder", b"patron"))
    changed = files_in(folder)

    with refused("file-exists", "Grant.sol"):
        vdp.export_contracts(folder)
    error = command.refused("export-contracts", folder)
    assert (error["code"], "Grant.sol" in error["message"]) == ("not-confirmed", True)
    assert files_in(folder) == changed
    command.ok("export-contracts", folder, "--yes")
    assert files_in(folder) == original


@pytest.mark.parametrize("obstacle", ["vdp", "vdp/abi", "vdp/abi/Surveys.json/inner"])
def test_if_one_file_cant_be_written_none_is(command, tmp_path, obstacle):
    path = tmp_path / "project" / obstacle
    path.parent.mkdir(parents=True)
    path.write_text("In the way")
    assert (
        command.refused("export-contracts", tmp_path / "project/vdp")["code"] == "unwritable-file"
    )
    assert files_in(tmp_path / "project") == {path: b"In the way"}
