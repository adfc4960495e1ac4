"""What came with a message without being typed by its sender."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Quoted:
    kind: Literal["forward", "table"]
    # A table is written as Markdown rows.
    text: str
    author: str = ""
    # Whether some of it was left out, for its size.
    is_partial: bool = False
