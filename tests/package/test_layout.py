"""What import-linter can't see of the layout, and that the docs point at what exists."""

import ast
import json
import re

import grimp
import pytest

import vdp_chain as vdp
from tools.node_tools import ROOT
from vdp_chain.artifacts import CONTRACT_FILES

PACKAGE = ROOT / "vdp_chain"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
    if not (path.parent == PACKAGE and path.stem.startswith("__"))
}


def packages_with(is_wanted):
    """The packages at the top in which some module has such a node."""
    found = (own for own, tree in MODULES.items() if any(map(is_wanted, ast.walk(tree))))
    return {own.partition(".")[0] for own in found}


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("vdp_chain", cache_dir=None)
    upstream = {module: graph.find_upstream_modules(module) for module in graph.modules}
    assert "vdp_chain.text" in upstream["vdp_chain.chain.rpc.node"]
    assert [(a, b) for a in upstream for b in upstream[a] if a in upstream[b]] == []


def test_no_party_looks_up_a_version():
    tables = {"vdp_chain.chain.versions", "vdp_chain.proving.circuits"}
    for_anyone = {"Circuit", "PUBLIC", "Version", "provable"}

    def looks_one_up(node):
        is_of_a_table = isinstance(node, ast.ImportFrom) and node.module in tables
        return is_of_a_table and any(each.name not in for_anyone for each in node.names)

    assert packages_with(looks_one_up) == {"chain", "proving"}


def test_no_abi_name_leaves_the_chain_package():
    entries = (entry for path in CONTRACT_FILES for entry in json.loads(path.read_bytes())["abi"])
    # Plain words, such as "open", are also commands and keys. They need `contract` to be called.
    names = {each["name"] for each in entries if re.search(r"[A-Z]", each.get("name", ""))}

    def uses_the_abi(node):
        if isinstance(node, ast.Attribute) and node.attr == "contract":
            return ast.unparse(node.value).endswith(("surveys", "registry"))
        if isinstance(node, ast.alias):
            return node.name == "Contract"
        return isinstance(node, ast.Constant) and node.value in names

    assert packages_with(uses_the_abi) == {"chain"}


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
