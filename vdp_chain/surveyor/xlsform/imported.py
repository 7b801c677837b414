"""The way in. It needs none of the libraries that the `xlsform` extra installs."""

import dataclasses
import importlib.util
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from vdp_chain.errors import VdpError
from vdp_chain.privacy.calibration import MAX_EPSILON
from vdp_chain.protocol.identity.attributes import as_number
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.storage.files import PathLike, write_bytes
from vdp_chain.surveyor.xlsform.remarks import Remark
from vdp_chain.text import quoted

#: The greatest whole one at which wallets accept a survey that uses every answer.
DEFAULT_EPSILON = Decimal(2)
_LEAST_EPSILON = Decimal("0.01")


@dataclass(frozen=True)
class ImportedForm:
    survey: SurveyFile
    #: The survey file's TOML.
    text: str = field(repr=False)
    #: None if the form names none.
    language: str | None
    #: How many self-reported answers a response has.
    answers: int
    left_out: tuple[Remark, ...]
    #: What is in the survey, but not quite as the form has it.
    changed: tuple[Remark, ...]
    warnings: tuple[str, ...]

    def save(self, path: PathLike) -> None:
        write_bytes(path, self.text.encode())

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.survey.title,
            "language": self.language,
            "questions": [question.name for question in self.survey.questions],
            "answers": self.answers,
            "left_out": list(map(dataclasses.asdict, self.left_out)),
            "changed": list(map(dataclasses.asdict, self.changed)),
            "warnings": list(self.warnings),
        }


def import_form(
    path: PathLike, *, language: str | None = None, epsilon: Decimal | float | None = None
) -> ImportedForm:
    """An XLSForm as a survey. `language` is a name or a code, by default the form's own default."""
    chosen = DEFAULT_EPSILON if epsilon is None else _checked(epsilon)
    if not all(map(importlib.util.find_spec, ("pyxform", "tomlkit"))):
        raise VdpError(
            "missing-extra",
            "Importing a form needs pyxform and tomlkit. In a clone of vdp-chain, run: "
            'pip install ".[xlsform]"',
        )
    from vdp_chain.surveyor.xlsform.conversion import converted

    return converted(path, language, chosen)


def _checked(epsilon: Decimal | float) -> Decimal:
    try:
        if _LEAST_EPSILON <= (number := as_number(str(epsilon))) <= MAX_EPSILON:
            return number.normalize()
    except ValueError:
        pass
    raise VdpError(
        "invalid-survey",
        f"{quoted(epsilon)} is no epsilon. Give one from {_LEAST_EPSILON} to {MAX_EPSILON}.",
    )
