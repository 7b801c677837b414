"""Results, in lines for a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from vdp_chain.cli.terminal import table
from vdp_chain.results.figures import CLIPPED_NOTE, INTERVAL_NOTE, figures_of
from vdp_chain.results.results import Results
from vdp_chain.text import counted


def results_lines(
    results: Results, truths: Sequence[Mapping[str, float | None]] | None = None
) -> Iterator[str]:
    standing = "final" if results.final else "provisional"
    yield f"{results.survey.title}: {counted(results.responses, 'response')} ({standing})"
    any_clipped = False
    for slot, result in enumerate(results.questions):
        question = result.question
        yield ""
        yield question.text if question.spec else f"Asks {question.meaning}"
        yield f"  ε = {question.epsilon:.2f}, {question.mechanism.name} mechanism, {result.method} estimate"
        rows = [["", "estimate", "95% interval", "truth" if truths else ""]]
        for figure in figures_of(result):
            truth = truths[slot][figure.name] if truths else None
            shown = "" if truth is None else figure.format(truth)
            rows.append([figure.name, figure.estimate_text, figure.interval_text, shown])
            any_clipped |= figure.is_clipped
        yield from table(rows, "  ")
    yield ""
    yield INTERVAL_NOTE
    if any_clipped:
        yield CLIPPED_NOTE
