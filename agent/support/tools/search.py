"""Searches in the employee's scope, and keeps the record of it."""

from collections.abc import Sequence

from agent.knowledge.access import visible_passages
from agent.knowledge.retrieval.hits import load_hits
from agent.knowledge.retrieval.results import Hit, SearchResult
from agent.knowledge.retrieval.search import search
from agent.support.scrubbing import for_search
from agent.support.tools.registry import Arguments, Context, Result
from agent.support.turn.types import Question, Trace
from hrassistant.directory.audience import Audience

QUERY_CHARACTERS = 1000


class SearchArguments(Arguments):
    text: str


def search_policies(context: Context, arguments: SearchArguments) -> Result:
    """the passages miss the subject and other words might find it. "text" is the query. The documents may be in
    Chinese or English."""
    return Result(passages=search_for(arguments.text, context.question, context.trace))


def search_for(
    words: str, question: Question, trace: Trace, *, earlier: Sequence[str] = (), attached: str = ""
) -> SearchResult:
    query, attached = (for_search(text)[:QUERY_CHARACTERS] for text in (words, attached))
    if not query and not attached:
        return SearchResult((), "")
    result = search(question.audience, query, earlier=earlier, attached=attached, drafts=question.drafts)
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
