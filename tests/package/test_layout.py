"""Imports point one way, and the docs point at what exists."""

import ast
import json
import re

import pytest

import vdp_chain as vdp
from tools.node_tools import ROOT

PACKAGE = ROOT / "vdp_chain"
#: Each may import those of the lines above it. The parties don't import each other.
LAYERS = [
    {"artifacts", "environment", "errors", "text"},
    {"crypto", "privacy", "storage", "toolchain"},
    {"protocol"},
    {"proving", "results", "roster"},
    {"chain"},
    {"audit", "indexer", "issuer", "relayer", "surveyor", "wallet"},
    {"web"},
    {"demo"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def test_imports_point_one_way():
    upward, seen = set(), 0
    for path in PACKAGE.glob("*/*.py"):
        own = path.parent.name
        for used in set(re.findall(r"from vdp_chain\.(\w+)", path.read_text("utf-8"))) - {own}:
            seen += 1
            if LEVEL[used] >= LEVEL[own]:
                upward.add((str(path.relative_to(PACKAGE)), used))
    assert seen > 100
    assert upward == set()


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
    measured = json.loads((ROOT / "snapshots/gas.json").read_bytes())
    assert [name for name, gas in measured.items() if f"{gas:,}" not in page] == []
