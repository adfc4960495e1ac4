"""The examples that come with the product: one message a line, under a `[kind topic]` heading."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agent.support.triage.verdict import Kind, Topic

FOLDER = Path(__file__).parent / "examples"
_HEADING = re.compile(r"\[(?P<kind>[a-z_]+)(?: (?P<topic>[a-z_]+))?\]")


@dataclass(frozen=True)
class Example:
    text: str
    kind: Kind
    topic: Topic


@cache
def builtin_examples() -> dict[str, Example]:
    """By a key that stays the same for as long as the example does, so that a tenant's changes outlive upgrades."""
    examples = [example for path in sorted(FOLDER.glob("*.txt")) for example in read_labelled(path)]
    return {_key(example): example for example in examples}


def _key(example: Example) -> str:
    return hashlib.sha256(f"{example.kind} {example.topic} {example.text}".encode()).hexdigest()[:16]


def read_labelled(path: Path) -> list[Example]:
    """Raises ValueError for a file that is not in this format."""
    examples = []
    label = None
    for number, line in enumerate(map(str.strip, path.read_text(encoding="utf-8-sig").splitlines()), start=1):
        if heading := _HEADING.fullmatch(line):
            try:
                label = Kind(heading["kind"]), Topic(heading["topic"] or Topic.OTHER)
            except ValueError as error:
                raise ValueError(f"Line {number}: {error}.") from None
        elif line and not line.startswith("#"):
            if label is None:
                raise ValueError(f"Line {number}: a message needs a heading such as [none] above it.")
            examples.append(Example(line, *label))
    return examples
