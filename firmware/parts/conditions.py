"""Reads a condition such as "soil < 35 and air.humidity >= 80". It is never run as code.

The computer reads device.toml's conditions with this very file, so it imports nothing.
`part.holds` says whether the outcome is true.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Comparison = list[Any]  # a part's id, a field of its reading, an operator and a value
    Fields = Mapping[str, Mapping[str, str]]  # by part, then by field: "number" or "flag"

PAGEABLE = True


def parse(text: str, fields_of: "Fields") -> "list[Comparison]":
    """Raises ValueError, with what to write instead."""
    if len(text) > 200:
        raise ValueError("A condition has at most 200 characters")
    words = _words(text.lower())
    joints = words[3::4]
    if len(words) % 4 != 3 or joints.count("and") != len(joints):
        raise ValueError(
            'Write PART OP VALUE or PART.FIELD OP VALUE, joined by "and", with no unit, '
            'as in "soil < 35 and air.humidity >= 80"'
        )
    return [_comparison(fields_of, *words[at : at + 3]) for at in range(0, len(words), 4)]


def _words(text: str) -> "list[str]":
    """An operator is a word, with or without spaces around it."""
    for sign in "<>=!":
        text = text.replace(sign, " " + sign + " ")
    for sign in "<>=!":
        text = text.replace(sign + "  =", sign + "=")
    return text.split()


def _comparison(fields_of: "Fields", subject: str, operator: str, value: str) -> "Comparison":
    id, dot, field = subject.partition(".")
    if id not in fields_of:
        raise ValueError("There is no part %s. The parts are: %s" % (id, ", ".join(fields_of)))
    fields, field = fields_of[id], field if dot else "value"
    if field not in fields:
        raise ValueError("%s has no field %s. It has: %s" % (id, field, ", ".join(sorted(fields))))
    if operator not in "< <= > >= == !=".split():
        raise ValueError("%s is no operator. Use <, <=, >, >=, == or !=" % operator)
    if fields[field] == "flag":
        if operator not in ("==", "!=") or value not in ("true", "false"):
            raise ValueError("%s has two states: write == true or == false" % subject)
        return [id, field, operator, value == "true"]
    whole, dot, fraction = (value[1:] if value[0] in "+-" else value).partition(".")
    if not (whole + fraction).encode().isdigit() or len(whole) > 9 or len(fraction) > 9:
        raise ValueError("%s needs a plain number such as 18 or -2.5, not %s" % (subject, value))
    return [id, field, operator, float(value) if dot else int(value)]
