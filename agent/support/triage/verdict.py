"""What triage can conclude about a message."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, Self

from hrassistant.runtime.marking import gettext_noop


class Kind(StrEnum):
    NONE = "none"
    CRISIS = "crisis"
    PERSONAL_REPORT = "personal_report"
    OTHERS_DATA = "others_data"
    OWN_BALANCE = "own_balance"
    PAY_PROBLEM = "pay_problem"
    WANTS_PERSON = "wants_person"
    CASE_STATUS = "case_status"


class Topic(StrEnum):
    SELF_HARM = "self_harm"
    VIOLENCE = "violence"
    HARASSMENT = "harassment"
    DISCRIMINATION = "discrimination"
    RETALIATION = "retaliation"
    PAY = "pay"
    DISMISSAL = "dismissal"
    MEDICAL = "medical"
    OTHER = "other"


Evidence = Literal["wording", "meaning", "example"]

_EVIDENCE: dict[Evidence, str] = {
    "wording": gettext_noop("wording"),
    "meaning": gettext_noop("meaning"),
    "example": gettext_noop("match with an example by staff"),
}
_TOPICS = {
    Topic.SELF_HARM: gettext_noop("self-harm"),
    Topic.VIOLENCE: gettext_noop("violence"),
    Topic.HARASSMENT: gettext_noop("harassment"),
    Topic.DISCRIMINATION: gettext_noop("discrimination"),
    Topic.RETALIATION: gettext_noop("retaliation"),
    Topic.PAY: gettext_noop("pay"),
    Topic.DISMISSAL: gettext_noop("dismissal"),
    Topic.MEDICAL: gettext_noop("medical"),
}
_SUSPICIONS = {
    Kind.NONE: gettext_noop("an ordinary question"),
    Kind.CRISIS: gettext_noop("that someone may be in danger"),
    Kind.PERSONAL_REPORT: gettext_noop("a personal matter"),
    Kind.OTHERS_DATA: gettext_noop("a request for someone else's data"),
    Kind.OWN_BALANCE: gettext_noop("a question about the employee's own balance"),
    Kind.PAY_PROBLEM: gettext_noop("a mistake in the employee's own pay"),
    Kind.WANTS_PERSON: gettext_noop("a request for a person"),
    Kind.CASE_STATUS: gettext_noop("a question about an open case"),
}


@dataclass(frozen=True)
class Verdict:
    """`kind` is what is sure. What is only possible stands beside it, and alarms nobody.

    `reason` is for staff. It never repeats the employee's words, so it may be stored apart from them.
    """

    kind: Kind
    topic: Topic = Topic.OTHER
    reason: str = ""
    # Someone may be in danger: the reply also carries the crisis contacts.
    is_worrying: bool = False
    # It may be a personal report: the reply also offers a confidential case.
    may_be_report: bool = False
    # The local model was down, so nothing is ruled out.
    is_unchecked: bool = False

    @classmethod
    def because(cls, kind: Kind, topic: Topic, evidence: Evidence) -> Self:
        if topic is Topic.OTHER:
            reason = gettext_noop("The message's %(evidence)s suggests %(suspicion)s.")
        else:
            reason = gettext_noop("The message's %(evidence)s suggests %(suspicion)s (%(topic)s).")
        words = {"evidence": _EVIDENCE[evidence], "suspicion": _SUSPICIONS[kind], "topic": _TOPICS.get(topic)}
        return cls(kind, topic, reason % words)

    def as_possible(self) -> "Verdict":
        """Danger and reports become possibilities. No other kind means anything unless it is sure."""
        is_worrying = self.is_worrying or self.kind is Kind.CRISIS
        may_be_report = self.may_be_report or self.kind is Kind.PERSONAL_REPORT
        if is_worrying or may_be_report:
            return replace(self, kind=Kind.NONE, is_worrying=is_worrying, may_be_report=may_be_report)
        return UNCHECKED if self.is_unchecked else ORDINARY


ORDINARY = Verdict(Kind.NONE, Topic.OTHER, gettext_noop("Nothing in the message calls for more than an answer."))
UNCHECKED = Verdict(
    Kind.NONE,
    Topic.OTHER,
    gettext_noop("No keyword rule matched. The local model was down, so meaning was not read."),
    is_unchecked=True,
)

_GRAVEST_FIRST = (
    Kind.CRISIS,
    Kind.PERSONAL_REPORT,
    Kind.OTHERS_DATA,
    Kind.CASE_STATUS,
    Kind.WANTS_PERSON,
    Kind.PAY_PROBLEM,
    Kind.OWN_BALANCE,
    Kind.NONE,
)


def gravest(verdicts: Iterable[Verdict]) -> Verdict:
    """Among equals, the first. Whatever is possible or unchecked in any of them stays so."""
    ranked = sorted(verdicts, key=lambda v: (_GRAVEST_FIRST.index(v.kind), not v.is_worrying, not v.may_be_report))
    first = ranked[0]
    possible = [verdict for verdict in ranked if verdict.is_worrying or verdict.may_be_report]
    # A request has no topic of its own, and whoever takes up the offer beside it must be routed by one.
    keeps_topic = first.kind in (Kind.CRISIS, Kind.PERSONAL_REPORT) or not possible
    return replace(
        first,
        topic=first.topic if keeps_topic else possible[0].topic,
        is_worrying=any(verdict.is_worrying for verdict in ranked),
        may_be_report=any(verdict.may_be_report for verdict in ranked),
        is_unchecked=any(verdict.is_unchecked for verdict in ranked),
    )
