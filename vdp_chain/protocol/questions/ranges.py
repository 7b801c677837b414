"""Says in words which values a range of codes holds."""

from datetime import date

from vdp_chain.protocol.identity.attributes import (
    YEAR,
    Attribute,
    DateAttribute,
    NumberAttribute,
    YesNoAttribute,
    date_code,
)

_NARROW_SHARE = 0.1
_NARROW_YEARS = 5


def describe_range(attribute: Attribute, lower: int, upper: int, as_of: date | None) -> str:
    """Describe a range of codes, in a phrase that can follow the attribute's name and "is"."""
    upper = min(upper, attribute.last_code)
    if lower > upper:
        return "no possible value"
    open_below, open_above = lower == 0, upper == attribute.last_code
    if open_below and open_above:
        return "any value"
    if isinstance(attribute, DateAttribute):
        return _describe_dates(None if open_below else lower, None if open_above else upper, as_of)
    if not isinstance(attribute, NumberAttribute):
        return " or ".join(attribute.options[lower : upper + 1])
    least, most = f"{attribute.decode(lower):f}", f"{attribute.decode(upper):f}"
    return _between(
        None if open_below and lower < upper else least,
        None if open_above and lower < upper else most,
    )


def is_narrow(attribute: Attribute, lower: int, upper: int) -> bool:
    """Tell whether so few values lie in the range that being in it may single a person out."""
    if isinstance(attribute, YesNoAttribute):
        return False
    if isinstance(attribute, DateAttribute):
        return upper - lower + 1 < _NARROW_YEARS * YEAR
    values = min(upper, attribute.last_code) - lower + 1
    return values == 1 or values < _NARROW_SHARE * (attribute.last_code + 1)


def completed_years(code: int, as_of: date) -> int:
    """Count the whole years from a date's code to `as_of`, as an age is counted."""
    return (date_code(as_of) - code) // YEAR


def starts_a_year(code: int, as_of: date) -> bool:
    """Tell whether the code before this one has one more completed year."""
    return (date_code(as_of) - code + 1) % YEAR == 0


def _describe_dates(lower: int | None, upper: int | None, as_of: date | None) -> str:
    if as_of is not None:
        edges = [] if lower is None else [lower]
        edges += [] if upper is None else [upper + 1]
        if all(starts_a_year(edge, as_of) and edge <= date_code(as_of) + 1 for edge in edges):
            fewest = None if upper is None else str(completed_years(upper, as_of))
            most = None if lower is None else str(completed_years(lower, as_of))
            return f"{_between(fewest, most)} completed years before {as_of}"
    if lower is None or upper is None:
        return (
            f"{_spell(lower)} or later" if lower is not None else f"{_spell(upper or 0)} or earlier"
        )
    return _between(_spell(lower), _spell(upper))


def _spell(code: int) -> str:
    # A bound needn't be a real date: 1999-12-32 lies between two.
    return f"{code // YEAR:04}-{code // 100 % 100:02}-{code % 100:02}"


def _between(least: str | None, most: str | None) -> str:
    if least is None:
        return f"at most {most}"
    if most is None:
        return f"at least {least}"
    return least if least == most else f"{least} to {most}"
