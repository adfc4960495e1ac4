"""Settles the order among the hits that answer about equally well, and marks those that disagree."""

from collections.abc import Sequence
from dataclasses import replace

from agent.knowledge.figures import figures_disagree
from agent.knowledge.models import Passage
from agent.knowledge.overlaps import conflicts_among
from agent.knowledge.retrieval.results import Hit
from agent.knowledge.retrieval.similar import similar_passages
from agent.knowledge.retrieval.snippets import snippets
from agent.knowledge.retrieval.tokens import spelled_out
from agent.knowledge.retrieval.vocabulary import Subject
from hrassistant.directory.language import detect_language
from hrassistant.directory.models import region_lineage

# Scores are log-odds, and likenesses are on the common scale.
CONSIDERED = 6
# Above this the best hit plainly answers, and another must be closer to be worth the reader's time.
PLAIN_ANSWER = 0.0
CLOSE_TO_PLAIN_ANSWER = 0.5
CLOSE = 1.5
# Another document's version of the same rule counts from further behind: it may be the one that applies.
CLOSE_FOR_SAME_RULE = 1.6
SAME_RULE = 0.82
# It counts however far behind if it answers by itself, as the best hit may merely echo the question's wording.
ANSWERS_BY_ITSELF = -0.4
SAME_SUBJECT = 0.72
MAY_ANSWER = -1.8
# Two texts in different languages are less alike by this much, whatever they say.
OTHER_LANGUAGE = 0.05


def settle(hits: Sequence[Hit], subjects: Sequence[Subject] = ()) -> tuple[Hit, ...]:
    """The most local version of the best rule goes first. What a curator has superseded is not a hit at all."""
    if not hits:
        return ()
    best = hits[0]
    versions = [best, *_other_versions(best, hits[1:CONSIDERED], subjects)]
    first = max(versions, key=lambda hit: len(region_lineage(hit.region)))
    least = best.score - (CLOSE_TO_PLAIN_ANSWER if best.score >= PLAIN_ANSWER else CLOSE)
    conflicts = _conflicts(versions)
    return tuple(
        replace(hit, contends=hit is first or hit.score >= least, conflicts=tuple(conflicts.get(hit.passage_id, ())))
        for hit in sorted(hits, key=lambda hit: hit is not first)
    )


def _other_versions(best: Hit, hits: Sequence[Hit], subjects: Sequence[Subject]) -> list[Hit]:
    """The hits from other documents that answer the same thing."""
    needed = {hit.passage_id: SAME_RULE for hit in hits if hit.score >= best.score - CLOSE_FOR_SAME_RULE}
    needed |= {hit.passage_id: SAME_SUBJECT for hit in hits if hit.score >= ANSWERS_BY_ITSELF}
    for hit in hits:
        if len(hit.region) > len(best.region):
            needed |= _needed_by_local(hit, best, subjects, needed.get(hit.passage_id))
    if not needed:
        return []
    similar = similar_passages([best.passage_id], Passage.objects.filter(pk__in=needed), limit=len(hits), at_least=0)
    same = {each.other_id for each in similar if each.similarity >= needed[each.other_id]}
    return [hit for hit in hits if hit.passage_id in same]


def _needed_by_local(hit: Hit, best: Hit, subjects: Sequence[Subject], usual: float | None) -> dict[int, float]:
    """A more local hit counts from further behind if it is on the subject, and loses nothing by its language."""
    is_foreign = detect_language(hit.text) != detect_language(best.text)
    spelled = spelled_out(f"{hit.title} {hit.section} {hit.text if is_foreign else ''}")
    topics = [subject for subject in subjects if not subject.is_aspect]
    is_on_subject = topics and all(subject.is_in(spelled) for subject in topics)
    needed = SAME_SUBJECT if is_on_subject and (usual or hit.score >= MAY_ANSWER) else usual
    return {hit.passage_id: needed - OTHER_LANGUAGE * is_foreign} if needed else {}


def _conflicts(versions: Sequence[Hit]) -> dict[int, list[int]]:
    """Only the sentences that matched count: two articles may differ on something that nobody asked about."""
    matched = {hit.passage_id: _matched_words(hit) for hit in versions}
    conflicts: dict[int, list[int]] = {}
    for overlap in conflicts_among(list(matched)) if len(matched) > 1 else []:
        one, other = overlap.passage.pk, overlap.other.pk
        if versions[0].passage_id in (one, other) and figures_disagree(matched[one], matched[other]):
            conflicts.setdefault(one, []).append(other)
    return conflicts


def _matched_words(hit: Hit) -> str:
    return " ".join(words for number, words in enumerate(snippets(hit.text)) if number in hit.snippets)
