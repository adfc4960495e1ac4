"""Finds the passages that answer a question, among those that the reader may see."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from django.db.models import QuerySet

from agent.inference.errors import InferenceError, InferenceFailure
from agent.knowledge.access import visible_passages
from agent.knowledge.glossary import expansions
from agent.knowledge.models import Passage
from agent.knowledge.retrieval.candidates import find_candidates
from agent.knowledge.retrieval.confidence import confidence
from agent.knowledge.retrieval.followups import standalone
from agent.knowledge.retrieval.hits import load_hits
from agent.knowledge.retrieval.precedence import settle
from agent.knowledge.retrieval.query import Query
from agent.knowledge.retrieval.quoting import SURE
from agent.knowledge.retrieval.ranking import Reranking, Scored, by_shared_words
from agent.knowledge.retrieval.results import Hit, SearchResult
from hrassistant.directory.audience import Audience

logger = logging.getLogger(__name__)

MAX_HITS = 20


def search(
    audience: Audience,
    question: str,
    *,
    earlier: Sequence[str] = (),
    attached: str = "",
    drafts: Collection[int] = (),
) -> SearchResult:
    """Call in the tenant's scope.

    `earlier` holds the conversation's previous questions, the oldest first, and `attached` the gist of the files or
    the forwarded text that came with this one.
    """
    passages, question = visible_passages(audience, drafts=drafts), standalone(question, earlier)
    alone = _search(passages, question, audience.tenant_id) if question.strip() or not attached else None
    if alone and (alone.confidence >= SURE or not attached):
        return alone
    together = _search(passages, f"{question} {attached}".strip(), audience.tenant_id)
    return alone if alone and alone.confidence > together.confidence else together


def search_among(passages: QuerySet[Passage], question: str, tenant_id: int) -> tuple[Hit, ...]:
    """For staff only: no audience applies."""
    return _search(passages, question, tenant_id).hits


def _search(passages: QuerySet[Passage], question: str, tenant_id: int) -> SearchResult:
    query = Query.of(question, expansions(question, tenant_id))
    candidates = find_candidates(passages, query, tenant_id)

    def result_of(scored: Sequence[Scored], degraded: InferenceFailure | None) -> SearchResult:
        hits = load_hits(passages, {each.passage_id: (each.score, each.snippets) for each in scored[:MAX_HITS]})
        return SearchResult(hits, question, degraded, confidence(query, hits, candidates.keyword_finds))

    reranking = Reranking(query, candidates)
    try:
        result = result_of(reranking.next_round(), candidates.degraded)
        if not reranking.is_settled(result.confidence):
            result = result_of(reranking.next_round(), candidates.degraded)
    except InferenceError as error:
        result = result_of(by_shared_words(query, candidates), error.code)
    if result.degraded:
        logger.warning("tenant=%s stage=search code=%s", tenant_id, result.degraded)
    return replace(result, hits=settle(result.hits))
