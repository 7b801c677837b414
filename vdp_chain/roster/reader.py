"""A roster's people, with every problem in it reported at once."""

from dataclasses import dataclass, field

from vdp_chain.errors import VdpError
from vdp_chain.protocol.attributes import MISSING
from vdp_chain.protocol.schema import MAX_ATTRIBUTES, Schema
from vdp_chain.roster.columns import read_column
from vdp_chain.roster.table import read_table
from vdp_chain.storage.files import PathLike
from vdp_chain.text import counted, printable, quoted

_LONGEST_ID = 200
_MOST_PROBLEMS_SHOWN = 50


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    #: All sixteen attributes' codes. Those that the schema doesn't use are missing.
    codes: tuple[int, ...] = field(repr=False)


def read_roster(path: PathLike, schema: Schema) -> list[Person]:
    names = [attribute.column or name for name, attribute in schema.attributes.items()]
    table = read_table(path, [schema.id_column, *names])
    ids, *columns = table.columns

    problems = [
        (line, "it has more cells than the header. Put quotes round a cell with a separator in it.")
        for line in table.overlong
    ]
    problems += _id_problems(table.lines, ids)
    coded = []
    for name, attribute, cells in zip(names, schema.attributes.values(), columns, strict=True):
        outcomes = read_column(attribute, cells)
        codes = []
        for line, cell in zip(table.lines, cells, strict=True):
            outcome = outcomes[cell]
            if isinstance(outcome, ValueError):
                problems.append((line, f"column {quoted(name)}: {outcome}"))
            else:
                codes.append(outcome)
        coded.append(codes)

    if problems:
        raise _refusal(path, problems)
    if not ids:
        raise VdpError("invalid-roster", f"{path} has a header, but no people under it.")
    unused = (MISSING,) * (MAX_ATTRIBUTES - len(names))
    return [Person(id_, (*codes, *unused)) for id_, *codes in zip(ids, *coded, strict=True)]


def _id_problems(lines: list[int], ids: list[str]) -> list[tuple[int, str]]:
    problems = []
    first_seen: dict[str, int] = {}
    for line, id_ in zip(lines, ids, strict=True):
        if not id_ or len(id_) > _LONGEST_ID or printable(id_) != id_:
            problems.append((line, f"the id must be 1 to {_LONGEST_ID} printable characters."))
        elif first_seen.setdefault(id_, line) != line:
            problems.append((line, f"the id {quoted(id_)} is also in row {first_seen[id_]}."))
    return problems


def _refusal(path: PathLike, problems: list[tuple[int, str]]) -> VdpError:
    shown = [f"  row {line}, {cause}" for line, cause in sorted(problems)[:_MOST_PROBLEMS_SHOWN]]
    if len(problems) > len(shown):
        shown.append(f"  and {len(problems) - len(shown):,} more.")
    summary = f"{path} has {counted(len(problems), 'problem')}, so none of it was used:"
    return VdpError("invalid-roster", "\n".join((summary, *shown)))
