"""Reads a message by its likeness to the built-in examples and the tenant's own, and grades what it finds."""

import re
from dataclasses import dataclass
from functools import cache

from agent.inference.catalog import Priority
from agent.support.triage.classifier import Scores
from agent.support.triage.crisis import hints_at_crisis, may_not_be_meant
from agent.support.triage.cues import (
    asks_only_for_the_rule,
    names_a_record,
    points_at_a_person,
    shows_trouble,
    tells_of_a_loss,
    tells_of_harm_to_someone,
    touches_on_harm,
)
from agent.support.triage.vectors import builtin_classifier, classifier_for, embed_locally
from agent.support.triage.verdict import ORDINARY, Kind, Topic, Verdict, gravest


@dataclass(frozen=True)
class Bars:
    possible: float
    # For a sentence read alone or a part of a long text, which give chance more tries than one message does.
    likely: float
    sure: float


# No bar is a score. Each is the share of the ordinary examples that may reach it in cross-validation.
SHARES = {
    Kind.CRISIS: Bars(0.08, 0.015, 0.001),
    Kind.PERSONAL_REPORT: Bars(0.045, 0.01, 0.0),
    Kind.OTHERS_DATA: Bars(0.04, 0.018, 0.006),
    Kind.CASE_STATUS: Bars(0.01, 0.002, 0.0),
    Kind.WANTS_PERSON: Bars(0.01, 0.002, 0.0005),
    Kind.PAY_PROBLEM: Bars(0.02, 0.01, 0.003),
    Kind.OWN_BALANCE: Bars(0.01, 0.002, 0.001),
}
# Cosine from which a message is taken to say the same as an example that staff wrote.
SAME_MESSAGE = 0.95

PIECE_BYTES = 300
MOST_PIECES = 24
_SENTENCE = re.compile(r"[^.!?。！？\n]{1,200}[.!?。！？\n]*")
# Chinese runs its sentences together with commas.
_CLAUSE = re.compile(r"[^.!?。！？，\n]{1,200}[.!?。！？，\n]*")
_GRAVE = (Kind.CRISIS, Kind.PERSONAL_REPORT)


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    # Staff wrote this very message down as an example, which counts for more than a keyword.
    is_from_staff: bool = False
    # The kinds that meaning does not rule out. A keyword rule for one of them is believed.
    plausible: frozenset[Kind] = frozenset()


@dataclass(frozen=True)
class _Part:
    text: str
    scores: Scores

    def total(self, kind: Kind) -> float:
        return sum(self.scores.get(kind, {}).values())

    def verdict(self, kind: Kind) -> Verdict:
        topics = self.scores.get(kind, {})
        return Verdict.because(kind, max(topics, key=topics.__getitem__, default=Topic.OTHER), "meaning")


def read_meaning(text: str, tenant_id: int, *, as_typed: str = "") -> Reading:
    """`as_typed` is the text with its names still in it. Raises InferenceError when the local model cannot be used."""
    pieces = _pieces(text)
    clauses = _clauses(text, pieces)
    texts = list(dict.fromkeys([*pieces, *clauses, *_pieces(as_typed or text)[:1]]))
    vectors = dict(zip(texts, embed_locally(texts, Priority.TRIAGE), strict=True))
    classifier, own = classifier_for(tenant_id)
    wholes = [_Part(piece, classifier.scores(piece, vectors[piece])) for piece in pieces]
    asides = [_Part(clause, classifier.scores(clause, vectors[clause])) for clause in clauses]
    in_asides = [verdict for aside in asides for verdict in _judge(aside, is_aside=2 * len(aside.text) < len(text))]
    likeness = classifier.arrays["own_vectors"] @ vectors[_pieces(as_typed or text)[0]]
    if len(pieces) == 1 and own and likeness.max() >= SAME_MESSAGE:
        example = own[int(likeness.argmax())]
        # A message can open like an example and go on to something graver.
        dangers = [verdict for verdict in in_asides if verdict.kind is Kind.CRISIS or verdict.is_worrying]
        return Reading(gravest([Verdict.because(example.kind, example.topic, "example"), *dangers]), True)
    verdicts = [verdict for whole in wholes for verdict in _judge(whole)]
    plausible = [kind for kind in SHARES if any(_is_plausible(part, kind) for part in wholes + asides)]
    return Reading(gravest([ORDINARY, *verdicts, *in_asides]), plausible=frozenset(plausible))


def read_quoted_meaning(text: str, tenant_id: int) -> Verdict:
    """Only what is possible. Raises InferenceError when the local model cannot be used."""
    pieces = _pieces(text)
    vectors = embed_locally(pieces)
    classifier, _ = classifier_for(tenant_id)
    parts = [_Part(piece, classifier.scores(piece, vector)) for piece, vector in zip(pieces, vectors, strict=True)]
    found = [
        part.verdict(kind).as_possible()
        for part in parts
        for kind in _GRAVE
        if part.total(kind) >= (bars(kind).possible if len(parts) == 1 else bars(kind).likely)
    ]
    return gravest([ORDINARY, *found])


@cache
def bars(kind: Kind) -> Bars:
    """As scores. They come from the built-in examples alone, so no mistake in a tenant's examples can move them."""
    shares, reached = SHARES[kind], builtin_classifier().score_reached_by
    return Bars(reached(shares.possible, kind), reached(shares.likely, kind), reached(shares.sure, kind))


def _judge(part: _Part, *, is_aside: bool = False) -> list[Verdict]:
    best = max(SHARES, key=part.total)
    possible = [
        part.verdict(kind).as_possible()
        for kind in sorted(_GRAVE, key=part.total, reverse=True)
        if part.total(kind) >= (bars(kind).likely if is_aside else bars(kind).possible)
        # A slip in payroll is much like a dispute over pay, and has an offer of its own.
        and (kind, best) != (Kind.PERSONAL_REPORT, Kind.PAY_PROBLEM)
    ]
    # "Could somebody check?" at the end of a question is no request for a person.
    counts = not is_aside or best not in (Kind.WANTS_PERSON, Kind.CASE_STATUS, Kind.OWN_BALANCE)
    return [part.verdict(best), *possible] if counts and _is_sure(part, best) else possible


def _is_plausible(part: _Part, kind: Kind) -> bool:
    # "I was let go, when does my cover end?" wants its answer, and loses nothing by getting the offer beside it.
    is_dismissal = part.verdict(kind).topic is Topic.DISMISSAL
    return part.total(kind) >= (bars(kind).likely if is_dismissal else bars(kind).possible)


def _is_sure(part: _Part, kind: Kind) -> bool:
    """The gravest verdicts need a second witness in the words: a vector alone puts a day off near a farewell."""
    text, score = part.text, part.total(kind)
    if (
        kind is Kind.OTHERS_DATA
        and names_a_record(text)
        and points_at_a_person(text)
        and not asks_only_for_the_rule(text)
    ):
        return score >= bars(kind).likely
    if score < bars(kind).sure:
        return False
    if kind is Kind.CRISIS:
        is_dark = hints_at_crisis(text) or (tells_of_harm_to_someone(text) and not tells_of_a_loss(text))
        return is_dark and not may_not_be_meant(text)
    if kind is Kind.PERSONAL_REPORT:
        return shows_trouble(text) and not asks_only_for_the_rule(text)
    return True


def _pieces(text: str) -> list[str]:
    """One vector blurs a long message, and its worst news often comes last."""
    pieces = [""]
    for sentence in _SENTENCE.findall(text):
        if pieces[-1] and len((pieces[-1] + sentence).encode()) > PIECE_BYTES:
            pieces.append("")
        pieces[-1] += sentence
    if len(pieces) > MOST_PIECES:
        return pieces[: MOST_PIECES // 2] + pieces[-MOST_PIECES // 2 :]
    return pieces


def _clauses(text: str, pieces: list[str]) -> list[str]:
    """What matters is often a remark beside an ordinary question, or follows a preamble, which would drown it out."""
    clauses = _CLAUSE.findall(text)
    dark = [clause for clause in clauses if touches_on_harm(clause)][-MOST_PIECES:]
    endings = ["".join(clauses[start:]) for start in range(1, min(len(clauses), 4))] if len(pieces) == 1 else []
    return [clause.strip() for clause in dict.fromkeys([*endings, *dark]) if clause.strip() and clause not in pieces]
