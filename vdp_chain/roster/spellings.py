"""The usual ways to write yes, no and "we don't know", in folded form."""

MISSING_VALUES = frozenset({
    "", "-", "--", "---", "—", ".", "..", "?", "na", "n/a", "n.a.", "n.a", "n a", "#n/a", "#na",
    "<na>", "nan", "nat", "null", "(null)", "#null!", "\\n", "none", "nil", "missing", "(missing)",
    "blank", "(blank)", "unknown", "undefined", "not available", "not applicable", "not known",
    "not stated", "no data", "n/d", "k.a.", "#nv",
})  # fmt: skip

_YES = "yes y true t 1 on checked ja j wahr oui vrai sí si sì verdadero vero sim waar ✓ ✔ ☑ ✅"
_NO = "no n false f 0 off unchecked nein falsch non faux falso não nee onwaar ✗ ✘ ☐ ❌"

YES_NO = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
