"""Why a survey has no place for each of XLSForm's other types and columns."""

from collections.abc import Iterator

from pyxform.question_type_dictionary import QUESTION_TYPE_DICT

from vdp_chain.surveyor.xlsform.tree import ROW, Element
from vdp_chain.text import quoted, suggestion

CALCULATED = "The form fills it in itself, and wallets send only what people answer."
REPEATED = (
    "It is in a repeat or a matrix, and a response has a fixed number of answers. Write the "
    "question out for each item."
)
_TEXT = "Free text can't be given noise, and could identify its author. Offer options instead."
_DATE = "A date or time could identify someone. Ask for a bounded number, such as a year."
_PLACE = "A location could identify someone. Offer a choice of areas instead."
_FILE = "A picture, recording, file or barcode can't be given noise."
_METADATA = "It records the device, the time or the place, which would identify the response."

_TYPES = {
    "rank": "A ranking has too many orders to be given noise. Ask for a first choice instead.",
    **dict.fromkeys(("calculate", "hidden", "calculate_here"), CALCULATED),
    **dict.fromkeys(("xml-external", "csv-external"), "Wallets load no files of data."),
    **dict.fromkeys(("audit", "start-geopoint", "background-geopoint"), _METADATA),
    "background-audio": _METADATA,
}
#: By the data type that pyxform gives each of a type's many spellings.
_DATA_TYPES = {
    "string": _TEXT,
    **dict.fromkeys(("date", "time", "dateTime"), _DATE),
    **dict.fromkeys(("geopoint", "geotrace", "geoshape"), _PLACE),
    **dict.fromkeys(("binary", "barcode"), _FILE),
}

_OWN_MESSAGES = "Wallets use their own messages, so {} isn't kept."
_COLUMNS = {
    "appearance": "Wallets lay questions out in their own way, so {} isn't kept.",
    "default": "A ready-made answer would bias the results, so {} isn't kept.",
    "choice_filter": "Everyone is offered every option, so {} isn't kept.",
    "parameters": "Options keep their order, and sliders their look, so {} isn't kept.",
    "constraint": "A wallet checks only a number's bounds, so {} isn't kept.",
    "guidance_hint": "There is no interviewer to guide, so {} isn't kept.",
    "media": "Wallets show only text, so {} isn't kept.",
    "constraint_message": _OWN_MESSAGES,
    "required_message": _OWN_MESSAGES,
}
_FORMS_NAMES = {
    "jr:constraintMsg": "constraint_message",
    "jr:requiredMsg": "required_message",
    "readonly": "read_only",
    "calculate": "calculation",
    "entities:saveto": "save_to",
}
_COMMON_COLUMNS = ("label", "hint", "relevant", "required", "constraint", "appearance")
#: Not the form's columns, but what pyxform adds.
_STRUCTURE = {ROW, "type", "name", "children", "choices", "itemset", "list_name", "actions"}


def why_not_asked(kind: str) -> str:
    """Explain why a survey can't ask a question of this XLSForm type."""
    known = QUESTION_TYPE_DICT.get(kind)
    if kind in _TYPES:
        return _TYPES[kind]
    if known is None:
        return f"{quoted(kind)} is no type of XLSForm's."
    if known.get("control", {}).get("tag") in {"select", "select1"}:
        return 'Its type names no list of choices, as "select_one colours" does.'
    binding = known.get("bind", {})
    if "jr:preload" in binding:
        return _METADATA
    return _DATA_TYPES.get(binding.get("type"), f"A survey has no type like {quoted(kind)}.")


def unused_columns(element: Element, used: set[str]) -> Iterator[str]:
    """A reason for each column that is filled in and not `used`, whatever it is."""
    for key, value in element.items():
        is_nested = key in {"bind", "control"} and isinstance(value, dict)
        for inner in value if is_nested else [key] * bool(value):
            column = _FORMS_NAMES.get(inner, inner)
            if column in _COLUMNS and column not in used:
                yield _COLUMNS[column].format(f"its {column}")
            elif column not in used | _STRUCTURE | {"_dynamic_default"}:
                hint = suggestion(column, set(_COMMON_COLUMNS) - {column})
                yield f"A survey has no use for its {quoted(column)} column.{hint}"
