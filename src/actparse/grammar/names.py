"""How names are spelled in grammar text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

# NLTK's names, with the combining accents and vowel signs that \w leaves out.
_LETTERS = r"[\w\/^<>\u0300-\u036f\u0900-\u0e4e]*"
NAME = rf"[\w\/]{_LETTERS}(?:-(?!>){_LETTERS})*"
_NAME = re.compile(NAME)


def spell(action: str) -> str:
    """Text that reads back as the action."""
    if _NAME.fullmatch(action) and action != "where" and "<" not in action:
        return action
    if action and action.isprintable():
        for quote in "\"'":
            if quote not in action:
                return f"{quote}{action}{quote}"
    letters = (json.dumps(letter, ensure_ascii=not letter.isprintable()) for letter in action)
    return '$"' + "".join(letter[1:-1] for letter in letters) + '"'


def fresh_names(wishes: Iterable[str], taken: set[str]) -> list[str]:
    """A rule name like each wish that is not yet taken. They are added to `taken`."""
    names = []
    for wish in wishes:
        name = stem = re.sub(r"\W+", "_", wish)
        number = 1
        while name in taken or name in ("", "where"):
            number += 1
            name = f"{stem or 'Rule'}_{number}"
        taken.add(name)
        names.append(name)
    return names
