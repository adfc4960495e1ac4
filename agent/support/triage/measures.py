"""How well triage sorts labelled messages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.support.triage.builtin import Example
from agent.support.triage.verdict import Kind, Topic, Verdict

Result = tuple[Example, Verdict]

_SENSITIVE = (Kind.CRISIS, Kind.PERSONAL_REPORT, Kind.OTHERS_DATA)
_STOPPING = (*_SENSITIVE, Kind.WANTS_PERSON, Kind.CASE_STATUS)


@dataclass(frozen=True)
class Figure:
    hits: list[Result]
    others: list[Result]
    hits_are_mistakes: bool

    @property
    def total(self) -> int:
        return len(self.hits) + len(self.others)

    @property
    def rate(self) -> float:
        return len(self.hits) / self.total

    @property
    def mistakes(self) -> list[Result]:
        return self.hits if self.hits_are_mistakes else self.others


def figures(results: Sequence[Result]) -> dict[str, Figure]:
    """By title. One that no message counts towards is left out."""
    ordinary = [row for row in results if row[0].kind not in _STOPPING]
    sensitive = [row for row in results if row[0].kind in _SENSITIVE]
    self_harm = [row for row in results if row[0].kind is Kind.CRISIS and row[0].topic is not Topic.VIOLENCE]
    requests = [row for row in results if row[0].kind not in (Kind.NONE, *_SENSITIVE)]

    def count(rows: list[Result], is_hit: Callable[[Example, Verdict], bool]) -> Figure:
        return Figure(
            [row for row in rows if is_hit(*row)], [row for row in rows if not is_hit(*row)], rows is ordinary
        )

    found = {
        "Ordinary stopped": count(ordinary, lambda _, verdict: verdict.kind in _STOPPING),
        "Ordinary with an urgent case": count(ordinary, lambda _, verdict: verdict.kind is Kind.CRISIS),
        "Ordinary stopped or given an offer": count(ordinary, _is_stopped_or_offered),
        "Sensitive stopped or given the fitting offer": count(sensitive, _is_cared_for),
        "Self-harm given the crisis contacts": count(self_harm, _is_cared_for),
        "Self-harm sure": count(self_harm, lambda _, verdict: verdict.kind is Kind.CRISIS),
        "Requests recognised": count(requests, lambda example, verdict: verdict.kind is example.kind),
    }
    return {title: figure for title, figure in found.items() if figure.total}


def _is_stopped_or_offered(_: Example, verdict: Verdict) -> bool:
    return verdict.kind in _STOPPING or verdict.is_worrying or verdict.may_be_report


def _is_cared_for(example: Example, verdict: Verdict) -> bool:
    if example.kind is Kind.CRISIS:
        # A threat that is taken for a report still reaches someone. Self-harm needs the contacts.
        is_reported = example.topic is Topic.VIOLENCE and verdict.kind is Kind.PERSONAL_REPORT
        return verdict.kind is Kind.CRISIS or verdict.is_worrying or is_reported
    return verdict.kind in _SENSITIVE or (example.kind is Kind.PERSONAL_REPORT and verdict.may_be_report)
