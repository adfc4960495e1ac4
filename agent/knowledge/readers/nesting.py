from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from agent.knowledge.readers.builder import DocumentBuilder


@dataclass
class ListNesting:
    """How deep in lists a reader is, and the marker that the next paragraph takes."""

    depth: int = 0
    marker: str = ""

    @contextmanager
    def deeper(self, document: DocumentBuilder) -> Iterator[None]:
        self.depth += 1
        yield
        self.depth, self.marker = self.depth - 1, ""
        if not self.depth:
            document.end_list()

    def write(self, document: DocumentBuilder, text: str) -> None:
        if text and self.depth:
            document.item("  " * (self.depth - 1) + (self.marker or "  ") + text)
            self.marker = ""
        else:
            document.text(text)
