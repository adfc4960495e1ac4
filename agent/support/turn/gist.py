"""The words in an attachment that say what it is about. A screenshot is mostly menus and labels."""

import re

from agent.knowledge.retrieval.tokens import words

GIST_CHARACTERS = 300
PHRASE_WORDS = 3
# With this many lines and some standing side by side, it is a whole window, and the first line its title bar.
WINDOW_LINES = 6
_CODE = re.compile(r"[A-Z][-_]?\d{3,}")


def gist(text: str) -> str:
    lines = text.splitlines()
    if len(lines) >= WINDOW_LINES and "\t" in text:
        lines = lines[1:]
    pieces = list(dict.fromkeys(piece.strip() for line in lines for piece in line.split("\t")))
    phrases = [piece for piece in pieces if _CODE.search(piece) or _word_count(piece) >= PHRASE_WORDS]
    return " ".join(phrases or pieces)[:GIST_CHARACTERS]


def _word_count(piece: str) -> int:
    """A file name or an amount is one word, however many parts it has."""
    return sum(word.isalpha() for word in words(re.sub(r"(?<=[A-Za-z])[-./_](?=[A-Za-z])", "", piece)))
