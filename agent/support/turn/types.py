"""What goes into a turn and what comes out. Making an Answer writes nothing and sends nothing."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.inference.chat import ImagePart
from agent.knowledge.retrieval.results import Asset, Hit
from agent.messages.content import Markdown, Plain
from agent.support.models import Mode, Outcome
from agent.support.triage import Verdict
from artifacts.refs import ArtifactRef
from hrassistant.directory.audience import Audience
from hrassistant.directory.language import Language
from hrassistant.directory.preferences.reading import FixedReply, Preferences


@dataclass(frozen=True)
class Attachment:
    """A file that passed its checks: the text found in it, and its pictures as the model may see them."""

    name: str
    text: str
    images: Sequence[ImagePart] = ()
    # The stored copies of `images`, for an attachment from an earlier turn.
    refs: Sequence[ArtifactRef] = ()
    is_partial: bool = False


@dataclass(frozen=True)
class Unread:
    """A file or link that could not be used, and what the employee is told about it."""

    name: str
    code: str
    notice: str


@dataclass(frozen=True)
class Earlier:
    question: str
    # Empty when its sources are no longer in force for this employee.
    answer: str
    attachments: Sequence[Attachment] = ()


@dataclass(frozen=True)
class Question:
    text: str
    audience: Audience
    language: Language
    history: Sequence[Earlier] = ()
    allowed_domains: Sequence[str] = ()
    # Version ids that stand in for their documents' live versions, for a curator's preview.
    drafts: Sequence[int] = ()
    preferences: Preferences = field(default_factory=Preferences)

    def say(self, reply: FixedReply, **figures: int) -> str:
        return self.preferences.say(reply, self.language, **figures)


@dataclass
class Trace:
    """What happened on the way to an answer."""

    attachments: list[Attachment] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    retrieved: list[Hit] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    confidence: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self.began, 3)


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    mode: Mode
    # Empty for an escalation: its words depend on what the desk then manages to do.
    body: Sequence[Markdown | Plain] = ()
    cited: Sequence[Hit] = ()
    assets: Sequence[Asset] = ()
    footnotes: Sequence[str] = ()
    verdict: Verdict | None = None
    trace: Trace = field(default_factory=Trace)
    # The employee asked for the privacy notice, and the body is that.
    is_notice: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(item.text for item in self.body)
