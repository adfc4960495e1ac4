"""Decides what to say from a search when no chat model writes the reply."""

import re

from agent.knowledge.retrieval.excerpts import excerpt
from agent.knowledge.retrieval.results import Hit, Nothing, Quotation, Quote, SearchResult, Unsure

MAX_QUOTES = 3
MAX_OFFERED = 3
SURE = 0.6
NEAR = 0.3
# A wrong picture misleads more than a wrong paragraph, so its passage must be close to the best.
CLOSE_FOR_PICTURES = 2.0
# Someone who asks how to do a thing is better served by the illustrated steps than by prose that echoes the question.
CLOSE_FOR_STEPS = 3.5
ASKS_FOR_STEPS = re.compile(r"\b(?:how|where) (?:do|can|should|to)\b|\bsteps\b|怎么|如何|怎样|步骤|在哪", re.IGNORECASE)


def choose_quotation(result: SearchResult) -> Quotation | Unsure | Nothing:
    if not result.hits or result.confidence < NEAR:
        return Nothing()
    best = result.hits[0]
    close = [hit for hit in result.hits if hit is best or hit.contends]
    if result.confidence < SURE:
        offered = tuple(_without_repeats(list(result.hits))[:MAX_OFFERED])
        return Unsure(tuple(dict.fromkeys(hit.title for hit in offered)), offered)
    guide = _guide(result)
    chosen = _with_other_sides(result, _without_repeats([*close, guide] if guide else close))
    # Pictures illustrate steps, and steps only help when they are all there.
    quotes = tuple(
        Quote(hit, hit.text, hit.assets) if hit is guide else Quote(hit, excerpt(hit.text, hit.snippets))
        for hit in chosen
    )
    shown = {hit.passage_id for hit in chosen}
    return Quotation(quotes, conflicting=any(shown.intersection(hit.conflicts) for hit in chosen))


def _guide(result: SearchResult) -> Hit | None:
    """The one hit whose pictures are sent."""
    least = result.hits[0].score - (CLOSE_FOR_STEPS if ASKS_FOR_STEPS.search(result.query) else CLOSE_FOR_PICTURES)
    return next((hit for hit in result.hits[:MAX_QUOTES] if hit.assets and hit.score >= least), None)


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault("".join(hit.text.split()), hit)
    return list(first.values())


def _with_other_sides(result: SearchResult, hits: list[Hit]) -> list[Hit]:
    """A disputed passage is shown beside what disputes it, or not at all."""
    chosen: dict[int, Hit] = {}
    for hit in hits:
        sides = [hit, *map(result.hit, hit.conflicts)][:MAX_QUOTES]
        together = chosen | {side.passage_id: side for side in sides}
        if len(together) <= MAX_QUOTES:
            chosen = together
    return list(chosen.values())
