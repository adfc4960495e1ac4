"""What came with a message without being typed by its sender."""

from dataclasses import dataclass
from typing import Literal

from hrassistant.directory.language import Phrase

HEADINGS = {"forward": Phrase("Forwarded message", "转发的消息"), "table": Phrase("Pasted table", "粘贴的表格")}
PARTIAL = Phrase("Not all of it could be read", "未能读取全部内容")


@dataclass(frozen=True)
class Quoted:
    kind: Literal["forward", "table"]
    # A table is written as Markdown rows.
    text: str
    author: str = ""
    # Whether some of it was left out, for its size or because the channel did not pass it on.
    is_partial: bool = False

    def marked(self, language: str) -> str:
        """Every line is set off, so that none can pass for the sender's own words."""
        heading = " · ".join(filter(None, [HEADINGS[self.kind](language), self.author]))
        ending = [f"[{PARTIAL(language)}]"] if self.is_partial else []
        return "\n".join([f"[{heading}]", *(f"> {line}" for line in self.text.splitlines()), *ending])
