"""What a column's name says about its role."""

import re
from functools import lru_cache
from typing import Literal

Hint = Literal["subject", "id", "counter", "time", "none"]

_SUBJECT = (
    "animal|child|client|cluster|customer|donor|employee|family|household|individual|member|mouse|"
    "participant|passenger|patient|person|player|rat|respondent|student|subj|subject|user|volunteer"
)
_RECORD = (
    "account|case|entry|event|invoice|item|line|obs|observation|order|record|row|run|sample|seq|"
    "sequence|serial|specimen|ticket|transaction"
)
_ID = "(id|ids|identifier|uid|uuid|guid|pid)"
_NUMBER = "(#|code|idx|index|key|name|no|nr|num|number)"
# Each must match all of a name's words, joined by spaces. The first match decides.
_HINTS: dict[Hint, re.Pattern[str]] = {
    "subject": re.compile(rf"{_ID}|(.* )?({_SUBJECT}) ?({_ID}|{_NUMBER})|({_ID} )?({_SUBJECT})"),
    "id": re.compile(rf".* {_ID}|{_ID} .*|({_RECORD})id"),
    "counter": re.compile(
        rf"(.* )?({_RECORD}) ?{_NUMBER}|#|idx|index|key|no|nr|obs|pk|record|row|rownames|seq|serial"
    ),
    "time": re.compile(r"(.* )?(created|datetime|epoch|logged|time|timestamp|ts)( .*)?|.* at"),
}
_RECORD_ID = re.compile(rf"(.* )?({_RECORD}|encounter|session|visit) ?{_ID}")
_CLOCK = re.compile(r"(.* )?(date|day|hour|minute|month|period|quarter|step|t|week|year)")
_UNNAMED = re.compile(r"unnamed: \d+|__unnamed__\d+|__index_level_\d+__|level_0|\.\.\.1|", re.I)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+|#")


def is_unnamed(name: str) -> bool:
    """Whether this is how pandas, R or a spreadsheet reader calls a column with no name."""
    return _UNNAMED.fullmatch(name) is not None


@lru_cache(maxsize=4096)
def name_hint(name: str) -> Hint:
    """`subject` and `id` name things that may own several rows; a `counter` numbers the rows."""
    if is_unnamed(name):
        return "counter"
    words = _words(name)
    return next((hint for hint, pattern in _HINTS.items() if pattern.fullmatch(words)), "none")


def names_a_unit(name: str) -> bool:
    """Whether rows that share this id are surely one thing, as for `order_id` but not `city_id`."""
    return name_hint(name) == "subject" or _RECORD_ID.fullmatch(_words(name)) is not None


def is_bare_id(name: str) -> bool:
    """`id` alone names subjects in some tables, and numbers the rows in others."""
    return re.fullmatch(_ID, _words(name)) is not None


def ends_in_id(name: str) -> bool:
    return re.fullmatch(rf".*({_ID}|{_NUMBER})", _words(name)) is not None


def names_a_clock(name: str) -> bool:
    return name_hint(name) == "time" or _CLOCK.fullmatch(_words(name)) is not None


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()
