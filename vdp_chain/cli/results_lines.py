"""Results, in lines for a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from vdp_chain.cli.terminal import table
from vdp_chain.protocol.grouping import span_text
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.questions import AnyQuestion
from vdp_chain.results.cross_table import Breakdown
from vdp_chain.results.estimation import QuestionResult
from vdp_chain.results.figures import (
    CLIPPED_NOTE,
    INTERVAL_NOTE,
    Figure,
    group_panels,
    panels_of,
    share_figure,
)
from vdp_chain.results.results import Results
from vdp_chain.results.targets import skipping_of
from vdp_chain.text import counted, quoted

_MOST_BARS = 8
_LONGEST_BAR = 30


def results_lines(
    results: Results, truths: Sequence[Mapping[str, float | None]] | None = None
) -> Iterator[str]:
    standing = "final" if results.final else "provisional"
    yield f"{results.survey.title}: {counted(results.responses, 'response')} ({standing})"
    any_clipped, section = False, None
    for place, result in enumerate(results.questions):
        question = result.question
        if question.section not in (None, section):
            section = question.section
            yield from ("", f"Section: {section}")
        yield from ("", _heading(question), f"  {_facts(result)}")
        if not isinstance(question, Question) and question.shown_if:
            yield f"  Asked only if {question.shown_if}"
        rows, heading = [["", "estimate", "95% interval", "truth" if truths else ""]], ""
        for panel in panels_of(result):
            if panel.heading != heading:
                heading = panel.heading
                rows.append([heading, "", "", ""])
            for figure in panel.figures:
                truth = truths[place].get(figure.key) if truths else None
                shown = "" if truth is None else figure.format(truth)
                name, *cells = _cells(figure)
                rows.append([f"  {name}" if heading else name, *cells, shown])
                any_clipped |= figure.is_clipped
        yield from table(rows, "  ")
        if any(bin_.share for bin_ in result.histogram):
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
    yield f"Groups, by {by} ({breakdown.by.source})"
    yield from table([["", "of all", "95% interval"], *map(_cells, sizes)], "  ")
    if breakdown.by.kind == "multiple":
        yield "  A person is in the group of each option that they ticked."
    for cross_table in breakdown.tables:
        question, rows = cross_table.question, [[by, "", "estimate", "95% interval"]]
        for group in cross_table.groups:
            panels = group_panels(question, group.estimates)
            figures = [figure for panel in panels for figure in panel.figures]
            rows += [["" if n else group.label, *_cells(each)] for n, each in enumerate(figures)]
            shown += figures
        yield ""
        among = ", among those who stated an answer" if skipping_of(question) else ""
        yield f"{_heading(question)} ({question.source}; within each group{among})"
        yield from table(rows, "  ")
    yield ""
    yield "Both answers are noisy, so a group's intervals are wider than those for everyone."
    for name, reason in breakdown.left_out.items():
        yield f"Question {quoted(name)} is left out: {reason}."
    if any(figure.is_clipped for figure in shown):
        yield CLIPPED_NOTE


def _facts(result: QuestionResult) -> str:
    question = result.question
    each = " for each option" if question.kind == "multiple" else ""
    return (
        f"{question.source}, ε = {question.epsilon:.2f}{each}, "
        f"{question.mechanism.name} mechanism, {result.method} estimate"
    )


def _heading(question: AnyQuestion) -> str:
    if question.source == "signed" and question.spec is None:
        return question.sentence
    return question.text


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
