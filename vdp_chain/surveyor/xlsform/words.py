"""A form's labels and hints as plain text, in one of its languages."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from vdp_chain.errors import VdpError
from vdp_chain.surveyor.xlsform.markup import without_markup
from vdp_chain.surveyor.xlsform.remarks import Place, Remarks
from vdp_chain.surveyor.xlsform.tree import ROW, Element, descendants
from vdp_chain.text import folded, quoted

#: pyxform's name for the language of a column that names none.
_UNNAMED = "default"

_REFERENCE = re.compile(r"\$\{([^{}]*)\}")


class Words:
    """Gives a form's texts in the chosen language, and remarks on what that loses."""

    def __init__(self, form: Element, wanted: str | None, remarks: Remarks) -> None:
        self._remarks = remarks
        self._default: str = form["default_language"]
        uses = Counter(self._languages_in(form)) or Counter([self._default])
        self._languages = list(uses)
        if wanted is None:
            named = [] if self._default == _UNNAMED else self._named(self._default)
            self._chosen = named[0] if named else uses.most_common(1)[0][0]
        else:
            self._chosen = self._only(wanted)
        for other in self._languages:
            if other != self._chosen:
                reason = f"A survey has one language, here {quoted(self._chosen)}. See --language."
                remarks.leave_out(Place("survey", None, f"label::{other}"), reason)

    @property
    def language(self) -> str | None:
        """The chosen language. None if the form's labels name none."""
        return None if self._chosen == _UNNAMED else self._chosen

    def of(self, element: Element, column: str, place: Place) -> str:
        """Give a label or a hint as plain text, in another language if it lacks the chosen one."""
        written = self._translations(element, column)
        if not written:
            return ""
        language = next(each for each in (self._chosen, self._default, *written) if each in written)
        if language != self._chosen:
            self._remarks.change(
                place,
                f"Its {column} has no translation into {quoted(self._chosen)}, and is in "
                f"{quoted(language)}.",
            )
        return self._plain(written[language], place)

    def in_every_language(self, element: Element, *columns: str) -> list[str]:
        """List all translations, so that what a row means needn't depend on the chosen one."""
        written = (text for each in columns for text in self._translations(element, each).values())
        return [_tidied(without_markup(text)) for text in written]

    def _plain(self, written: str, place: Place) -> str:
        text = without_markup(written)
        if text != written:
            self._remarks.change(place, "Its formatting is removed: wallets show plain text.")
        if _REFERENCE.search(text):
            self._remarks.change(
                place, "Its text quotes an answer, which wallets can't. Reword what is in brackets."
            )
        return _tidied(text)

    def _translations(self, element: Element, column: str) -> dict[str, str]:
        written = element.get(column, {})
        if isinstance(written, str):
            return {self._default: written}
        return {language: text for language, text in written.items() if isinstance(text, str)}

    def _languages_in(self, form: Element) -> Iterator[str]:
        choices = (choice for listed in form.get("choices", {}).values() for choice in listed)
        # What pyxform adds for or_other has no row, and is in no language of the form's.
        written = [each for each in (*descendants(form), *choices) if ROW in each]
        for column in ("label", "hint"):
            for element in written:
                yield from self._translations(element, column)

    def _named(self, wanted: str) -> list[str]:
        """Find the languages of this name. Either half of "French (fr)" names it."""
        exact = [each for each in self._languages if folded(each) == folded(wanted)]
        return exact or [
            each
            for each in self._languages
            if folded(wanted) in map(folded, re.split(r"[()]", each.rstrip(")")))
        ]

    def _only(self, wanted: str) -> str:
        if len(named := self._named(wanted)) == 1:
            return named[0]
        known = (
            "Its labels name no language, so leave out --language."
            if self._languages == [_UNNAMED]
            else f"Choose one of {', '.join(map(quoted, self._languages))}."
        )
        how_many = "more than one" if named else "no"
        raise VdpError(
            "unknown-language", f"The form has {how_many} language {quoted(wanted)}. {known}"
        )


def _tidied(text: str) -> str:
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    return " ".join(_REFERENCE.sub(r"[\1]", text).split())
