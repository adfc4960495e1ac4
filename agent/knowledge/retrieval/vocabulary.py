"""Bridges the words of a chat message and those of a policy: "PTO" and "annual leave", 辞职 and 解除劳动合同."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agent.knowledge.retrieval.tokens import spelled_out

VOCABULARY = Path(__file__).with_name("vocabulary.txt")


@dataclass(frozen=True)
class Subject:
    # What a document may call it.
    names: tuple[str, ...]
    # Those and the everyday words, as `spelled_out` writes them.
    spellings: tuple[str, ...]
    # It can be asked of most policies, as approval or tax can, so naming it need not change the topic.
    is_aspect: bool = False

    def is_in(self, spelled: str) -> bool:
        return any(spelling in spelled for spelling in self.spellings)


def subjects_of(question: str) -> list[Subject]:
    """The longest phrase wins: "sick leave" is not also about leave in general."""
    spelled = spelled_out(question)
    found = {spelling for subject in _subjects() for spelling in subject.spellings if spelling in spelled}
    whole = {spelling for spelling in found if not any(spelling in other for other in found - {spelling})}
    return [subject for subject in _subjects() if whole.intersection(subject.spellings)]


@cache
def known_words() -> frozenset[str]:
    """Every English word of the vocabulary."""
    lines = (line for line in VOCABULARY.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    return frozenset(re.findall("[a-z]+", " ".join(lines)))


@cache
def _subjects() -> list[Subject]:
    subjects = []
    for line in VOCABULARY.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            entry = line.removeprefix("~ ")
            names = tuple(entry.partition(" | ")[0].split(", "))
            spellings = tuple(map(spelled_out, entry.replace(" | ", ", ").split(", ")))
            subjects.append(Subject(names, spellings, is_aspect=entry != line))
    return subjects
