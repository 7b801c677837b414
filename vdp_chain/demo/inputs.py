"""A demo's files, all read and checked before anything starts."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, get_args

from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.questions.replies import Answers
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.values import date_of, day_of
from vdp_chain.roster.answers import read_answers_table
from vdp_chain.roster.reader import Person, read_roster
from vdp_chain.storage.files import PathLike
from vdp_chain.surveyor.planning.simulation import sift
from vdp_chain.text import counted, quoted

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"

Example = Literal["anes96", "health"]


@dataclass(frozen=True)
class Inputs:
    """The schema, the survey and the people of one demo, with notes on what was adapted."""

    schema: Schema
    survey: SurveyFile
    #: Everyone who can take part, with their own answers.
    people: dict[Person, Answers] = field(repr=False)
    notes: tuple[str, ...]

    @classmethod
    def read(
        cls,
        example: Example,
        roster: PathLike | None,
        schema: PathLike | None,
        survey: PathLike | None,
        answers: PathLike | None,
        *,
        sealed: bool = False,
    ) -> Self:
        """Read and check the given files, taking the example's for any that is left out."""
        if example not in get_args(Example):
            known = " and ".join(get_args(Example))
            raise VdpError(
                "unknown-example", f"There is no example {quoted(example)}, only {known}."
            )
        folder, notes = EXAMPLES / example, []
        loaded = Schema.from_toml(schema or folder / "schema.toml")
        file = SurveyFile.from_toml(survey or folder / ("sealed.toml" if sealed else "survey.toml"))
        if sealed and file.sealed is None:
            raise VdpError("not-sealed", f"{survey} is a public survey. Add [sealed] to it.")
        everyone = read_roster(roster or folder / "roster.csv", loaded)
        _, questions = _read_back(file, loaded)
        if file.token is not None:
            notes.append("The survey's token isn't on this new chain, so the demo paid in ether.")
            in_ether = {"token": None, "reward": "0.001 ether", "relayer_fee": "0"}
            file = file.model_copy(update=in_ether)
        file.amounts(ETHER)

        if all(question.source == "signed" for question in questions):
            notes += ["The survey has no self-reported questions to take answers."] * bool(answers)
            return cls(loaded, file, {person: {} for person in everyone}, tuple(notes))
        path = answers or folder / "answers.csv"
        if answers is None and (roster or not Path(path).exists()):
            raise VdpError(
                "answers-needed",
                "The survey has self-reported questions. Give --answers, a table with the roster's "
                "ids and a column for each.",
            )
        table = read_answers_table(path, loaded, questions)
        people: dict[Person, Answers] = {one: table[one.id] for one in everyone if one.id in table}
        if not people:
            raise VdpError("invalid-answers", f"None of the ids in {path} is in the roster.")
        if lacking := len(everyone) - len(people):
            notes.append(
                f"{counted(lacking, 'person', 'people')} had no answers, and took no part."
            )
        return cls(loaded, file, people, tuple(notes))

    def eligible_among(self, sample: Sequence[Person]) -> int:
        """Count those of a sample whose wallets can answer the survey."""
        asked, questions = _read_back(self.survey, self.schema)
        return len(sift(sample, None, self.schema, asked.ranges, questions)[0])


def _read_back(file: SurveyFile, schema: Schema) -> tuple[Asked, tuple[AnyQuestion, ...]]:
    return read_questions(file.wording(date_of(day_of(int(time.time())))), schema)
