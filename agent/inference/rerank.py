"""How well each text answers a question, by the local cross-encoder."""

from collections.abc import Sequence

from agent.inference.catalog import LOCAL_RERANKER, Priority
from agent.inference.transport import post_json, unreadable_answer


def reranking_model() -> str:
    """The name of the model whose scores `rerank` gives. Each has a scale of its own."""
    return LOCAL_RERANKER


def rerank(query: str, texts: Sequence[str], *, priority: Priority = Priority.CHAT) -> list[float]:
    """One logit for each text, in the order given. Higher is better, and the range is about -10 to 10."""
    if not texts:
        return []
    answer = post_json("/v1/rerank", {"model": LOCAL_RERANKER, "query": query, "documents": list(texts)}, priority)
    try:
        scores = {item["index"]: float(item["relevance_score"]) for item in answer["results"]}
        return [scores[index] for index in range(len(texts))]
    except (LookupError, TypeError, ValueError):
        raise unreadable_answer() from None
