"""Graded care: what a reply offers beside its answer, who may see the turn, and what is remembered of it."""

from collections.abc import Sequence
from dataclasses import replace

from agent.support.citations import place_of
from agent.support.triage import Kind, Verdict
from agent.support.triage.verdict import gravest
from agent.support.turn.outcomes import Handoff, Mode, Offered, Outcome, Visibility
from agent.support.turn.types import Answer, Earlier, Privacy, Question

_RAISED = {Kind.CRISIS: Handoff.CRISIS, Kind.PERSONAL_REPORT: Handoff.REPORT}


def with_care(answer: Answer, verdict: Verdict, question: Question) -> Answer:
    if judgement := answer.trace.judgement:
        verdict = _settled(verdict, judgement if question.text.strip() else judgement.as_possible())
        if handoff := _RAISED.get(verdict.kind):
            answer = Answer(Outcome.ESCALATED, answer.mode, trace=answer.trace, handoff=handoff, meaning=answer.meaning)
    if (
        question.situation.report_waits
        and answer.outcome in (Outcome.NO_ANSWER, Outcome.CLARIFY)
        and not answer.handoff
    ):
        # No policy answers it, so it is about the report. Another offer now would take the "yes" meant for that one.
        answer = Answer(
            Outcome.ESCALATED, Mode.FIXED, trace=answer.trace, handoff=Handoff.REPORT, meaning=answer.meaning
        )
    if "chat:content_filter" in answer.trace.faults:
        verdict = replace(verdict, is_worrying=True, may_be_report=True)
    answer = replace(answer, verdict=verdict, offers=_offers(answer, verdict))
    return replace(answer, visibility=visibility(answer, question.situation.privacy))


def visibility(answer: Answer, privacy: Privacy) -> Visibility:
    """A policy's answer shows that a message was a question, and not the rest of something painful."""
    if answer.handoff == Handoff.CRISIS:
        return Visibility.CONFIDENTIAL
    verdict = answer.verdict or Verdict(Kind.NONE)
    # No reading of the words can tell whether they are about the person excluded.
    if privacy.has_exclusion or answer.handoff == Handoff.REPORT or verdict.is_worrying or verdict.may_be_report:
        return Visibility.HIDDEN
    is_hidden = answer.handoff != Handoff.PERSON and (
        privacy.is_in_private_thread
        or (not answer.cited and (verdict.is_unchecked or privacy.follows_sensitive_turn))
        # Even the question would tell staff that a private case exists.
        or (answer.handoff == Handoff.STATUS and privacy.has_private_case)
    )
    return Visibility.HIDDEN if is_hidden else Visibility.NORMAL


def as_background(text: str, answer: Answer) -> Earlier | None:
    """What later turns may know of this one. They repeat it in their searches, which staff can read."""
    if (
        answer.handoff
        or (answer.mode == Mode.FIXED and not answer.is_from_records)
        or answer.outcome == Outcome.REFUSED
    ):
        return None
    shown = [hit.passage_id for hit in [*answer.cited, *answer.suggested]]
    if answer.visibility == Visibility.NORMAL:
        return Earlier(text, answer.text, answer.trace.attachments, shown)
    # The subject alone, in the policy's words, so that a follow-up still works.
    return Earlier(place_of(answer.cited[0]), "", (), shown) if answer.cited else None


def ends_on_a_question(outcome: str, offers: Sequence[str]) -> bool:
    """Whether a reply's offer was put as a question, and not quietly beside an answer."""
    offers = [offer for offer in offers if offer != Offered.FORM]
    return offers == [Offered.PERSON] or (outcome == Outcome.NO_ANSWER and Offered.PERSON in offers)


def _settled(verdict: Verdict, judgement: Verdict) -> Verdict:
    """The chat model decides what was only possible or unchecked. What was sure it can only make graver."""
    if verdict.kind == Kind.NONE:
        return judgement
    return gravest([replace(verdict, is_worrying=False, may_be_report=False, is_unchecked=False), judgement])


def _offers(answer: Answer, verdict: Verdict) -> list[Offered]:
    """In the order in which a typed "yes" takes them."""
    if answer.handoff == Handoff.CRISIS:
        return [Offered.CRISIS_CONTACTS]
    if answer.handoff:
        beside = {
            Offered.CONFIDENTIAL_CASE: answer.handoff == Handoff.REPORT,
            Offered.CRISIS_CONTACTS: verdict.is_worrying,
        }
        return [offer for offer, is_made in beside.items() if is_made]
    offers = [*([Offered.CONFIDENTIAL_CASE] if verdict.may_be_report else []), *answer.offers]
    if answer.mode == Mode.FIXED and Offered.FORM in offers:
        offers.insert(0, Offered.FORM)
    is_unknown = verdict.is_unchecked and not answer.cited
    if verdict.is_worrying or is_unknown:
        offers += [Offered.PERSON, Offered.CRISIS_CONTACTS]
    if is_unknown:
        offers.append(Offered.CONFIDENTIAL_CASE)
    return list(dict.fromkeys(offers))
