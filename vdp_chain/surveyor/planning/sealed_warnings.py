"""What a surveyor should know of a sealed survey's tables before proposing it."""

from collections.abc import Iterator

from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.results.estimation.table_grouping import planned_tables
from vdp_chain.text import counted, quoted


def sealed_warnings(
    wording: Wording, asked: Asked, schema: Schema, respondents: int
) -> Iterator[str]:
    """Warn if the trustees would see more than is opened, or if too few will answer to open it."""
    if wording.sealed is None or asked.seal is None:
        return
    factors = [x for each in planned_tables(wording, asked, schema) for x in each.table.factors]
    for place, word in asked.seal.groups.items():
        by_bucket = (
            each.group_by_bucket[: word.value_buckets] for each in factors if each.word == place
        )
        if (needed := len(set(zip(*by_bucket, strict=True)))) < word.value_buckets:
            remedy = (
                "The signed question's steps serve for the groups too, since a survey reads only "
                "four attributes. Drop a signed question or a table"
                if place < len(asked.words)
                else "An attribute is read in equal steps. Make its groups runs of equal length"
            )
            yield (
                f"The trustees would see {quoted(schema.at(word.attribute)[0])} in "
                f"{word.value_buckets:,} steps, which is finer than its tables' {needed:,} groups. "
                f"{remedy}, or group by an attribute that has just those values."
            )
    least, few = wording.sealed.min_group, counted(respondents, "respondent")
    if respondents < least:
        yield f"With {few}, nothing would be opened: min_group is {least:,}. Ask more people."
    elif factors and respondents < 2 * least:
        yield f"With {few}, no group would be opened: two rows need twice the min_group of {least:,}."
