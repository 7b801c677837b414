import pytest

from tests.formats.samples import SAMPLES_2, sample_chain
from tests.fuzz.campaign import SEED, run_campaign


@pytest.fixture(scope="module")
def samples():
    """The second release's, which are of protocol 2, unless a test names others."""
    return SAMPLES_2


@pytest.fixture(scope="module")
def chain(samples):
    with sample_chain(samples) as loaded:
        yield loaded


@pytest.fixture
def record(record_property):
    """Adds a line to the table that ends the run."""
    return lambda name, outcomes: record_property("fuzzed", (name, dict(outcomes)))


@pytest.fixture
def fuzz(record):
    return lambda name, *arguments: record(name, run_campaign(name, *arguments))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "input").write_bytes(content)
        return tmp_path / "input"

    return save


def pytest_terminal_summary(terminalreporter):
    rows = [
        value
        for report in terminalreporter.getreports("passed")
        for key, value in report.user_properties
        if key == "fuzzed"
    ]
    if rows:
        terminalreporter.section(f"inputs tried, with seed {SEED}")
    for name, outcomes in rows:
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))
        terminalreporter.line(f"{name:<28}{sum(outcomes.values()):>9,}   {counts}")
