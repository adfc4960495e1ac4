"""What differs between two texts, word by word, for people to read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

# A word, a figure, or any other one character: Chinese has no spaces to split at.
TOKEN = re.compile(r"[A-Za-z]+|\d+(?:[.,]\d+)*|\s+|.")
# Comparing takes quadratic time. Beyond so many pairs of tokens it is done coarsely, and then not at all.
MOST_PAIRS = 250_000
MAX_TOKENS = 20_000


@dataclass(frozen=True)
class Span:
    text: str
    changed: bool


def word_changes(before: str, after: str) -> tuple[list[Span], list[Span]]:
    return changes(TOKEN.findall(before), TOKEN.findall(after))


def changes(old: Sequence[str], new: Sequence[str]) -> tuple[list[Span], list[Span]]:
    """Each side's tokens, joined into runs that changed and runs that did not."""
    if max(len(old), len(new)) > MAX_TOKENS:
        return [Span("".join(old), True)], [Span("".join(new), True)]
    steps = SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > MOST_PAIRS).get_opcodes()
    return (
        [Span("".join(old[start:end]), kind != "equal") for kind, start, end, _, _ in steps if end > start],
        [Span("".join(new[start:end]), kind != "equal") for kind, _, _, start, end in steps if end > start],
    )
