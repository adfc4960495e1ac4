"""Passages on the same subject, from stored vectors alone."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from django.db.models import BinaryField, Func, QuerySet

from agent.knowledge.models import Passage
from agent.knowledge.models.index import SnippetVector
from agent.knowledge.retrieval.calibration import Numbers, likeness_of


@dataclass(frozen=True)
class Similar:
    passage_id: int
    other_id: int
    # On the common scale, whichever model made the vectors.
    similarity: float


def similar_passages(
    passage_ids: Collection[int], among: QuerySet[Passage], *, limit: int, at_least: float
) -> list[Similar]:
    """For each passage, the closest `limit` in other documents. Two passages are as close as their closest snippets."""
    own = SnippetVector.objects.filter(passage_id__in=passage_ids)
    closeness: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for model in own.values_list("model", flat=True).distinct():
        ours = _Table(own.filter(model=model))
        theirs = _Table(SnippetVector.objects.filter(passage__in=among, model=model))
        if not len(theirs.passages):
            continue
        likeness = likeness_of(model)
        for passage_id, document_id, vector in zip(ours.passages, ours.documents, ours.vectors, strict=True):
            cosines = likeness.of(np.einsum("ij,j", theirs.vectors, vector))
            cosines[theirs.documents == document_id] = -1
            best = closeness[int(passage_id)]
            for other_id, cosine in theirs.closest(cosines, limit, at_least).items():
                best[other_id] = max(cosine, best.get(other_id, cosine))
    return [
        Similar(passage_id, other_id, best[other_id])
        for passage_id, best in closeness.items()
        for other_id in sorted(best, key=best.__getitem__, reverse=True)[:limit]
    ]


class _Table:
    def __init__(self, stored: QuerySet[SnippetVector]) -> None:
        # Parsing vectors from text would take longer than comparing them.
        packed = stored.annotate(packed=Func("embedding", function="vector_send", output_field=BinaryField()))
        rows = list(packed.order_by("pk").values_list("passage_id", "passage__version__document_id", "packed"))
        self.passages = np.array([row[0] for row in rows])
        self.documents = np.array([row[1] for row in rows])
        self.vectors = np.array([np.frombuffer(row[2], ">f4", offset=4) for row in rows], dtype=np.float32)

    def closest(self, cosines: Numbers, limit: int, at_least: float) -> dict[int, float]:
        close = np.flatnonzero(cosines >= at_least)
        found: dict[int, float] = {}
        for row in close[np.argsort(-cosines[close])]:
            found.setdefault(int(self.passages[row]), float(cosines[row]))
            if len(found) == limit:
                break
        return found
