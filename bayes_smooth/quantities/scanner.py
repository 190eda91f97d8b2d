"""Read labels, numbers and signs from text in which a label may itself hold signs and spaces."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_smooth.support.errors import InputError

MAX_LENGTH = 2000

_QUOTED = re.compile(r"""\"([^"]*)"|'([^']*)'""")
_NUMBER = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)")
_END_OF_LABEL = re.compile(r"(?<=\S)\s*(?=[-−+*/),\[\]<>]|$)")
_NEVER_UNQUOTED = re.compile(r"[<>\[\]]|$")
_CALL = re.compile(r"(\w+)\s*\(")


@dataclass(frozen=True)
class Word:
    """Text that stands for something. It may be both a label, at `position`, and a `number`."""

    text: str
    start: int
    end: int
    position: int | None = None
    number: float | None = None
    is_quoted: bool = False
    is_group: bool = False


class Scanner:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
        self.text, self.at = text, 0

    @property
    def rest(self) -> str:
        """What is left, from the next character that is not a space."""
        self.at = len(self.text) - len(self.text[self.at :].lstrip())
        return self.text[self.at :]

    def take(self, signs: str) -> str:
        """The next character if it is one of these, and else nothing."""
        sign = self.rest[:1].replace("−", "-")
        if not sign or sign not in signs:
            return ""
        self.at += 1
        return sign

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise InputError(f"{sign!r} is missing {self.place}")

    @property
    def place(self) -> str:
        return f"before {self.rest!r}" if self.rest else "at the end"

    def call(self) -> Word | None:
        """A name and its opening parenthesis, if they come next. Nothing is consumed."""
        match = _CALL.match(self.rest)
        return Word(match[1], self.at, self.at + match.end()) if match else None

    def known(self, labels: pd.Index) -> Word | None:
        """The quoted text, or the longest label or number, that comes next. Nothing is consumed."""
        rest = self.rest
        if quoted := _QUOTED.match(rest):
            text = quoted[0][1:-1]
            position = _position(labels, text)
            return Word(text, self.at, self.at + quoted.end(), position, is_quoted=True)
        for text in reversed(self._candidates()):
            position, number = _position(labels, text), _number(text)
            if position is not None or number is not None:
                return Word(text, self.at, self.at + len(text), position, number)
        return None

    def unknown(self) -> Word:
        """The text up to the next sign."""
        text = next(iter(self._candidates()), "")
        return Word(text, self.at, self.at + len(text))

    def _candidates(self) -> list[str]:
        rest = self.rest
        limit = next(_NEVER_UNQUOTED.finditer(rest)).start()
        return [rest[: end.start()] for end in _END_OF_LABEL.finditer(rest[:limit])]

    def skip(self, word: Word) -> Word:
        self.at = word.end
        return word


def _position(labels: pd.Index, text: str) -> int | None:
    (position,) = labels.get_indexer(np.array([text], dtype=object))
    return None if position < 0 else int(position)


def _number(text: str) -> float | None:
    match = _NUMBER.fullmatch(text)
    return None if not match else float(match[1]) / (100 if match[2] else 1)


def written(label: object) -> str:
    """A label as the scanner reads it back."""
    text = str(label)
    if re.fullmatch(r"""[^\s"'<>\[\]]([^<>\[\]]*[^\s<>\[\]])?""", text):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'
