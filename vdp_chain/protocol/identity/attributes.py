"""The four types of attribute, and how a value of each becomes a 32-bit code."""

import contextlib
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from vdp_chain.storage.documents import Model
from vdp_chain.text import folded, quoted, suggestion

#: The code for a value that the issuer doesn't have. Every real code is below it.
MISSING = 2**32 - 1
#: A date's code is YYYYMMDD, so the same day a year later is this much more.
YEAR = 10_000

Value = bool | Decimal | date | str
#: A value as a TOML or JSON file gives it, before its attribute has read it.
Written = bool | int | Decimal | date | str

#: Keys that say how to read a roster. They stay with the issuer and aren't published.
READING_KEYS = frozenset({"column", "missing_values", "default", "map", "format", "decimal_mark"})

_LARGEST_NUMBER = Decimal(10) ** 15
_LARGEST_EXPONENT = 30


def _of_ordinary_size(number: Decimal) -> Decimal:
    is_extreme = abs(number.adjusted()) > _LARGEST_EXPONENT
    if is_extreme and number.is_zero():
        # Written out in full, 0e-999999999 takes a gigabyte.
        return Decimal(0)
    if is_extreme or not number.is_finite() or number.copy_abs() > _LARGEST_NUMBER:
        raise ValueError(f"{quoted(number)} is too large or too small a number.")
    return number


Number = Annotated[Decimal, AfterValidator(_of_ordinary_size)]


def as_number(written: Written) -> Decimal:
    try:
        if isinstance(written, bool | date):
            raise ArithmeticError
        return _of_ordinary_size(Decimal(written))
    except ArithmeticError:
        raise ValueError(f"{quoted(written)} isn't a number.") from None


def as_value(written: Written) -> Decimal:
    """A person's number. Unlike a bound it is about to be rounded, so it can't be too small."""
    with contextlib.suppress(ArithmeticError):
        if Decimal(str(written)).adjusted() < -_LARGEST_EXPONENT:
            return Decimal(0)
    return as_number(written)


def date_code(day: date) -> int:
    return day.year * YEAR + day.month * 100 + day.day


def value_json(value: Value | None) -> bool | int | float | str | None:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value.isoformat() if isinstance(value, date) else value


def value_text(value: Value | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "(missing)" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)
    )


class _Attribute(Model):
    optional: bool = False
    column: str | None = None
    missing_values: tuple[str | int | Decimal, ...] = ()
    default: Written | None = None
    map: dict[str, Written] = Field(default_factory=dict)


class NumberAttribute(_Attribute):
    """Coded as the number of steps of 10^-decimals above `min`."""

    type: Literal["number"]
    min: Number
    max: Number
    decimals: Annotated[int, Field(ge=0, le=9)] = 0
    #: How a roster's cells such as 1,234 are meant, where their column doesn't show it.
    decimal_mark: Literal[".", ","] | None = None

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max.")
        if self.min % self.unit or self.max % self.unit:
            raise ValueError(f"min and max have more than {self.decimals} decimals. Set decimals.")
        if self.last_code >= MISSING:
            raise ValueError("there are over 4 billion values from min to max. Narrow them.")
        return self

    @property
    def unit(self) -> Decimal:
        return Decimal(1).scaleb(-self.decimals)

    @property
    def last_code(self) -> int:
        return int(self.position(self.max))

    def position(self, number: Decimal) -> Decimal:
        """Where a number lies among the codes, even between two or beyond them all."""
        return (number - self.min) / self.unit

    def encode(self, written: Written) -> int:
        number = as_value(written).quantize(self.unit, ROUND_HALF_UP)
        if not self.min <= number <= self.max:
            raise ValueError(f"{quoted(written)} is outside {self.min} to {self.max}.")
        return int(self.position(number))

    def decode(self, code: int) -> Decimal:
        return (self.min + code * self.unit).quantize(self.unit)


class YesNoAttribute(_Attribute):
    type: Literal["yes-no"]
    options: ClassVar[tuple[str, ...]] = ("no", "yes")

    @property
    def last_code(self) -> int:
        return 1

    def encode(self, written: Written) -> int:
        spelling = folded(str(written)).removesuffix(".0")
        if spelling in {"yes", "y", "true", "t", "1"}:
            return 1
        if spelling in {"no", "n", "false", "f", "0"}:
            return 0
        raise ValueError(f"{quoted(written)} is neither yes nor no.")

    def decode(self, code: int) -> bool:
        return code == 1


class ChoiceAttribute(_Attribute):
    """Coded as the option's place in the list, from 0."""

    type: Literal["choice"]
    options: Annotated[tuple[str, ...], Field(min_length=2, max_length=1000)]

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if "" in self._codes or len(self._codes) < len(self.options):
            raise ValueError("options must not be empty, and must differ by more than case.")
        return self

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {folded(option): code for code, option in enumerate(self.options)}

    @property
    def last_code(self) -> int:
        return len(self.options) - 1

    def encode(self, written: Written) -> int:
        spelling = folded(str(written))
        # A spreadsheet turns the option "3" into 3.0.
        for candidate in (spelling, spelling.removesuffix(".0")):
            if candidate in self._codes:
                return self._codes[candidate]
        hint = suggestion(str(written), self.options)
        raise ValueError(f"{quoted(written)} isn't one of the options.{hint}")

    def decode(self, code: int) -> str:
        return self.options[code]


class DateAttribute(_Attribute):
    """Coded as the integer YYYYMMDD."""

    type: Literal["date"]
    format: str | None = None

    @property
    def last_code(self) -> int:
        return date_code(date.max)

    def encode(self, written: Written) -> int:
        try:
            return date_code(
                written if isinstance(written, date) else date.fromisoformat(str(written))
            )
        except ValueError:
            raise ValueError(f"{quoted(written)} isn't a date, such as 1985-04-03.") from None

    def decode(self, code: int) -> date:
        return date(code // YEAR, code // 100 % 100, code % 100)


def _type_tag(attribute: Any) -> str:
    found = attribute.get("type") if isinstance(attribute, dict) else getattr(attribute, "type", "")
    # The brackets keep the tag out of the place that an error message names.
    return f"<{found}>"


Attribute = Annotated[
    Annotated[NumberAttribute, Tag("<number>")]
    | Annotated[YesNoAttribute, Tag("<yes-no>")]
    | Annotated[ChoiceAttribute, Tag("<choice>")]
    | Annotated[DateAttribute, Tag("<date>")],
    Discriminator(
        _type_tag,
        custom_error_type="attribute_type",
        custom_error_message='type must be "number", "yes-no", "choice" or "date"',
    ),
]
