"""Results, in lines for a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from vdp_chain.cli.terminal import table
from vdp_chain.protocol.question import Question
from vdp_chain.results.cross_table import Breakdown
from vdp_chain.results.estimation import QuestionResult, span_text
from vdp_chain.results.figures import (
    CLIPPED_NOTE,
    INTERVAL_NOTE,
    Figure,
    figures_of,
    group_figures,
    share_figure,
)
from vdp_chain.results.results import Results
from vdp_chain.text import counted, quoted

_MOST_BARS = 8
_LONGEST_BAR = 30


def results_lines(
    results: Results, truths: Sequence[Mapping[str, float | None]] | None = None
) -> Iterator[str]:
    standing = "final" if results.final else "provisional"
    yield f"{results.survey.title}: {counted(results.responses, 'response')} ({standing})"
    any_clipped = False
    for slot, result in enumerate(results.questions):
        question = result.question
        yield ""
        yield _heading(question)
        yield f"  ε = {question.epsilon:.2f}, {question.mechanism.name} mechanism, {result.method} estimate"
        rows = [["", "estimate", "95% interval", "truth" if truths else ""]]
        for figure in figures_of(result):
            truth = truths[slot].get(figure.name) if truths else None
            shown = "" if truth is None else figure.format(truth)
            rows.append([figure.name, figure.estimate_text, figure.interval_text, shown])
            any_clipped |= figure.is_clipped
        yield from table(rows, "  ")
        if results.responses and result.histogram:
            yield from table(list(_histogram_rows(result)), "  ")
    yield ""
    yield INTERVAL_NOTE
    if any_clipped:
        yield CLIPPED_NOTE


def breakdown_lines(breakdown: Breakdown) -> Iterator[str]:
    by = breakdown.by.id
    sizes = [share_figure(label, share) for label, share in breakdown.groups.items()]
    shown = sizes.copy()
    yield ""
    yield f"Groups, by {by}"
    yield from table([["", "of all", "95% interval"], *map(_cells, sizes)], "  ")
    for cross_table in breakdown.tables:
        rows = [[by, "", "estimate", "95% interval"]]
        for group in cross_table.groups:
            figures = group_figures(cross_table.question, group)
            rows += [["" if n else group.label, *_cells(each)] for n, each in enumerate(figures)]
            shown += figures
        yield ""
        yield f"{_heading(cross_table.question)} (within each group)"
        yield from table(rows, "  ")
    yield ""
    yield "Both answers are noisy, so a group's intervals are wider than those for everyone."
    for question, reason in breakdown.left_out.items():
        yield f"Question {quoted(question)} is left out: {reason}."
    if any(figure.is_clipped for figure in shown):
        yield CLIPPED_NOTE


def _heading(question: Question) -> str:
    return question.text if question.spec else f"Asks {question.meaning}"


def _cells(figure: Figure) -> list[str]:
    return [figure.name, figure.estimate_text, figure.interval_text]


def _histogram_rows(result: QuestionResult) -> Iterator[list[str]]:
    bins = result.histogram
    step = -(-len(bins) // _MOST_BARS)
    runs = [bins[start : start + step] for start in range(0, len(bins), step)]
    shares = [sum(bin_.share or 0 for bin_ in run) for run in runs]
    yield ["distribution", "", "(a rough shape, with no intervals)"]
    for run, share in zip(runs, shares, strict=True):
        bar = "#" * round(_LONGEST_BAR * share / max(shares))
        yield [f"  {span_text(run[0].least, run[-1].most)}", f"{share:4.0%}", bar]
