"""What another project needs in order to call the contracts: interfaces, ABIs and an example."""

import contextlib
import json
from pathlib import Path

from vdp_chain import artifacts
from vdp_chain.artifacts import v1, v2, v3
from vdp_chain.errors import VdpError
from vdp_chain.storage.files import PathLike, replacing

_EXAMPLES = Path(__file__).parents[2] / "examples/contracts"
_WITH_AN_ABI = (v1.ISSUER_REGISTRY, v1.SURVEYS, v2.SURVEYS, v3.SURVEYS)


def export_contracts(folder: PathLike, *, replace: bool = False) -> list[Path]:
    """Write `interfaces`, `examples` and `abi` in the folder, and give the files' paths.

    A file that is there with other content may hold someone's changes, so it takes `replace`.
    """
    files = {Path(folder, name): content for name, content in _contents().items()}
    changed = [str(path) for path, content in files.items() if _differs(path, content)]
    if changed and not replace:
        raise VdpError("file-exists", f"That would overwrite changes in {', '.join(changed)}.")
    # Every file is drafted before any takes its place.
    with contextlib.ExitStack() as drafts:
        for path, content in files.items():
            draft = drafts.enter_context(replacing(path, durable=False))
            draft.write(content)
    return list(files)


def _contents() -> dict[str, bytes]:
    found = {
        f"{name}/{path.name}": path.read_bytes()
        for name, source in (("interfaces", artifacts.INTERFACES), ("examples", _EXAMPLES))
        for path in sorted(source.glob("*.sol"))
    }
    for contract in _WITH_AN_ABI:
        abi = json.loads(contract.read())["abi"]
        found[f"abi/{contract.path.name}"] = (json.dumps(abi, indent=2) + "\n").encode()
    return found


def _differs(path: Path, content: bytes) -> bool:
    return path.is_file() and (path.stat().st_size != len(content) or path.read_bytes() != content)
