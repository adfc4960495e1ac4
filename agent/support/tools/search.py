"""Searches in the employee's scope, and keeps the record of it."""

from collections.abc import Sequence

from agent.knowledge.access import visible_passages
from agent.knowledge.retrieval.hits import load_hits
from agent.knowledge.retrieval.results import Hit, SearchResult
from agent.knowledge.retrieval.search import search
from agent.support.scrubbing import for_search, without_personal_numbers
from agent.support.turn.gist import gist
from agent.support.turn.types import Attachment, Question, Trace
from hrassistant.directory.audience import Audience

QUERY_CHARACTERS = 1000


def first_search(question: Question, trace: Trace) -> SearchResult:
    earlier = [for_search(_with_files(each.question, each.attachments)) for each in question.history]
    words = _with_files(question.text, trace.attachments)
    # A new file brings its own subject.
    return search_for(words, question, trace, earlier=() if trace.attachments else list(filter(None, earlier)))


def search_for(words: str, question: Question, trace: Trace, *, earlier: Sequence[str] = ()) -> SearchResult:
    query = for_search(words)[:QUERY_CHARACTERS]
    if not query:
        return SearchResult((), "")
    result = search(question.audience, query, earlier=earlier, drafts=question.drafts)
    known = {hit.passage_id for hit in trace.retrieved}
    trace.retrieved += [hit for hit in result.hits if hit.passage_id not in known]
    trace.searches.append(result.query)
    trace.confidence = max(trace.confidence, result.confidence)
    if result.degraded:
        trace.faults.append(f"search:{result.degraded}")
    return result


def visible_hits(audience: Audience, passage_ids: Sequence[int], drafts: Sequence[int] = ()) -> Sequence[Hit]:
    """The given passages, in order, less any that this reader may not see."""
    return load_hits(visible_passages(audience, drafts=drafts), dict.fromkeys(passage_ids, (0.0, ())))


def _with_files(text: str, attachments: Sequence[Attachment]) -> str:
    # Masked first: the gist keeps only some pieces, and half a number is not recognised.
    return " ".join([text, *(gist(without_personal_numbers(each.text)) for each in attachments)])
