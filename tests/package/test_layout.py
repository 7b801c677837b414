"""Imports point one way, versions stay behind their seam, and the docs point at what exists."""

import ast
import json
import re

import pytest

import vdp_chain as vdp
from tools.node_tools import ROOT
from vdp_chain.artifacts import CONTRACT_FILES

PACKAGE = ROOT / "vdp_chain"
PARTIES = {"audit", "indexer", "issuer", "relayer", "surveyor", "wallet"}
#: Each may import those of the lines above it. The parties don't import each other.
LAYERS = [
    {"errors"},
    {"artifacts", "environment", "retrying", "text"},
    {"crypto", "privacy", "storage", "toolchain"},
    {"protocol"},
    {"proving", "results", "roster"},
    {"chain"},
    PARTIES,
    {"web"},
    {"demo"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
#: Besides a version's own modules, the only ones that may import one.
KNOW_A_VERSION = {
    "chain.versions",
    "chain.deployment.export",
    "chain.contracts.registry",
    "protocol.encoding.response",
    "proving.circuits",
}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
    if not (path.parent == PACKAGE and path.stem.startswith("__"))
}


def imports_in(tree):
    """Each name that a module imports from the package, in full but for the package's own."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom | ast.Import):
            assert not getattr(node, "level", 0), "a relative import would hide from these tests"
            source = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (source + each.name for each in node.names)
            yield from (name.partition(".")[2] for name in names if name.startswith("vdp_chain."))


IMPORTS = {(module, used) for module, tree in MODULES.items() for used in imports_in(tree)}


def top(name):
    return name.partition(".")[0]


def is_of_a_version(name):
    return any(re.fullmatch(r"v\d+", part) for part in name.split("."))


def test_imports_point_one_way():
    across = [(own, used) for own, used in IMPORTS if top(own) != top(used)]
    assert ("chain.rpc.transport", "text.printable") in across
    assert [(own, used) for own, used in across if LEVEL[top(used)] >= LEVEL[top(own)]] == []


def test_the_rpc_package_knows_nothing_of_contracts():
    used = {used for own, used in IMPORTS if own.startswith("chain.rpc.")}
    assert {top(name) for name in used if not name.startswith("chain.rpc.")} == {
        "errors",
        "retrying",
        "text",
    }


def test_no_party_imports_or_looks_up_a_version():
    importers = {own for own, used in IMPORTS if is_of_a_version(used) and not is_of_a_version(own)}
    assert importers == KNOW_A_VERSION
    tables = re.compile(r"chain\.versions\.(?!Version$)|proving\.circuits\.(?!Circuit$)")
    assert {top(own) for own, used in IMPORTS if tables.match(used)} == {"chain", "proving"}


def test_no_abi_name_leaves_the_chain_package():
    entries = (entry for path in CONTRACT_FILES for entry in json.loads(path.read_bytes())["abi"])
    # Plain words, such as "open", are also commands and keys. They need `contract` to be called.
    names = {each["name"] for each in entries if re.search(r"[A-Z]", each.get("name", ""))}

    def uses_the_abi(node):
        if isinstance(node, ast.Attribute) and node.attr == "contract":
            return ast.unparse(node.value).endswith(("surveys", "registry"))
        return isinstance(node, ast.Constant) and node.value in names

    users = {own for own, tree in MODULES.items() if any(map(uses_the_abi, ast.walk(tree)))}
    users |= {
        own
        for own, used in IMPORTS
        if re.match(r"chain\.contracts\.(abi\.|contract\.Contract)", used)
    }
    assert set(map(top, users)) == {"chain"}


def test_type_checkers_see_the_names_that_programs_get():
    tree = ast.parse((PACKAGE / "__init__.py").read_text("utf-8"))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    typed = {each.asname: node.module for node in imports for each in node.names if each.asname}
    assert typed == {name: getattr(vdp, name).__module__ for name in vdp.__all__}


def headings(page):
    found = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in found}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_cited_tests_exist(page):
    text = page.read_text("utf-8")
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not heading or heading in headings(target), heading
    for path, test in re.findall(r"`(\w+/test_\w+\.py)::(\w+)`", text):
        assert f"def {test}(" in (ROOT / "tests" / path).read_text("utf-8"), test


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_gas_figures_in_the_docs_are_the_snapshots():
    page = (ROOT / "docs/performance.md").read_text("utf-8")
    snapshots = (json.loads(path.read_bytes()) for path in ROOT.glob("snapshots/gas*.json"))
    measured = {gas for snapshot in snapshots for gas in snapshot.values()}
    rows = re.findall(r"(?m)^\|.*", page.partition("## Gas")[2].partition("\n## ")[0])
    stated = {int(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})+", "".join(rows))}
    the_papers = {300_000, 1_150_000}
    assert len(stated) > 50
    assert stated - measured == the_papers
