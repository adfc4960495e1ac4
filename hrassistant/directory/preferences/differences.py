"""What differs between two sets of values, for people to read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from hrassistant.directory.preferences.catalogue import Setting, catalogue
from hrassistant.directory.preferences.reading import Values

# A word, or any other one character: Chinese has no spaces to split at.
_TOKEN = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
# Comparing is quadratic. Beyond this many pairs of tokens it is done more coarsely.
MOST_PAIRS = 250_000


@dataclass(frozen=True)
class Span:
    text: str
    changed: bool


@dataclass(frozen=True)
class Difference:
    setting: Setting
    before: object
    after: object

    @property
    def sides(self) -> tuple[list[Span], list[Span]]:
        old, new = _tokens(self.before), _tokens(self.after)
        runs = _runs(old, new)
        return (
            [Span("".join(old[start:end]), changed) for changed, start, end, _, _ in runs if start < end],
            [Span("".join(new[start:end]), changed) for changed, _, _, start, end in runs if start < end],
        )


def differences(before: Values, after: Values) -> list[Difference]:
    every = (
        Difference(setting, before.get(key, setting.default), after.get(key, setting.default))
        for key, setting in catalogue().items()
    )
    return [each for each in every if each.before != each.after]


def _tokens(value: object) -> list[str]:
    return [f"{line}\n" for line in value] if isinstance(value, list) else _TOKEN.findall(str(value))


def _runs(old: Sequence[str], new: Sequence[str]) -> list[tuple[bool, int, int, int, int]]:
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > MOST_PAIRS)
    return [(tag != "equal", a, b, c, d) for tag, a, b, c, d in matcher.get_opcodes()]
