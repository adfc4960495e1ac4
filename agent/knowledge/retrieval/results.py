"""What a search finds, and what can be said from it without a chat model."""

from dataclasses import dataclass
from datetime import date

from agent.inference.errors import InferenceFailure
from agent.knowledge.access import HERE_AND_NOW, Viewpoint
from artifacts.refs import ArtifactRef


@dataclass(frozen=True)
class Asset:
    ref: ArtifactRef
    caption: str
    filename: str


@dataclass(frozen=True)
class Hit:
    passage_id: int
    version_id: int
    document_id: int
    source: str
    title: str
    section: str
    page: int | None
    version_number: int
    effective_on: date | None
    region: str
    text: str
    # How well the passage answers; higher is better. Only comparable within one result.
    score: float
    assets: tuple[Asset, ...] = ()
    # Other hits that say otherwise, where no curator has settled which holds.
    conflicts: tuple[int, ...] = ()
    # Which of the passage's snippets matched, the best first.
    snippets: tuple[int, ...] = ()
    # It answers about as well as the best hit.
    contends: bool = False
    # The position, among the passage's `units`, of the sentence that answers. Only looked for in hits to be quoted.
    opening: int | None = None
    # For a document that a source keeps up to date: its name there, and its address if it has a safe one.
    original: str = ""
    original_url: str = ""
    # Its version's days in force, as far as they are known.
    first_day: date | None = None
    last_day: date | None = None
    # It is not the reader's rule today, and was found only because they asked about that time or region.
    is_of_another_time: bool = False
    is_of_another_region: bool = False


@dataclass(frozen=True)
class Thresholds:
    """The confidence that it takes to quote, and to offer passages."""

    sure: float = 0.56
    near: float = 0.05


@dataclass(frozen=True)
class SearchResult:
    hits: tuple[Hit, ...]
    # The question, completed from the earlier ones if it was a follow-up.
    query: str
    # Why a model was left out of this search. None when all of it ran.
    degraded: InferenceFailure | None = None
    # From 0 to 1: how likely it is that the first hits answer the question.
    confidence: float = 0.0
    # Those of the reranker in use.
    thresholds: Thresholds = Thresholds()
    # What the question was taken to follow up.
    topic: str = ""
    viewpoint: Viewpoint = HERE_AND_NOW
    # The question names a time that is not near, or another region in passing.
    is_dated: bool = False
    mentions_elsewhere: bool = False

    @property
    def is_sure(self) -> bool:
        return bool(self.hits) and self.confidence >= self.thresholds.sure

    def hit(self, passage_id: int) -> Hit:
        return {hit.passage_id: hit for hit in self.hits}[passage_id]


@dataclass(frozen=True)
class Quote:
    hit: Hit
    # Markdown, word for word from the passage. "…" stands where something was left out.
    excerpt: str
    # The pictures and forms to send with it. Only one quote of a quotation has any.
    assets: tuple[Asset, ...] = ()


@dataclass(frozen=True)
class Quotation:
    quotes: tuple[Quote, ...]
    # Two of the quotes disagree: say so, and show their dates.
    conflicting: bool = False


@dataclass(frozen=True)
class Unsure:
    """Some documents are near the subject, but nothing in them clearly answers."""

    titles: tuple[str, ...]
    # Up to three distinct passages to offer, the likeliest first.
    hits: tuple[Hit, ...] = ()


@dataclass(frozen=True)
class Nothing:
    """Nothing that this employee may see is near the subject."""
