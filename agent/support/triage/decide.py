"""Puts the keyword rules and the examples together."""

import logging
from dataclasses import replace

from agent.inference.errors import InferenceError
from agent.support.triage.crisis import crisis_verdict
from agent.support.triage.rules import rule_verdict
from agent.support.triage.verdict import ORDINARY, UNCHECKED, Kind, Verdict

logger = logging.getLogger(__name__)


def triage(text: str, tenant_id: int, *, asker: str = "") -> Verdict:
    """Never fails for want of a model: the rules then decide alone. No example can overrule a crisis rule."""
    # Django imports this package before models can be defined.
    from agent.support.triage.meaning import read_meaning

    if crisis := crisis_verdict(text):
        return crisis
    if not any(character.isalpha() for character in text):
        return ORDINARY
    by_rule = rule_verdict(text)
    try:
        reading = read_meaning(text, tenant_id)
    except InferenceError as error:
        logger.warning("triage by rules alone tenant=%s code=%s", tenant_id, error.code)
        return replace(by_rule, is_unchecked=True) if by_rule else UNCHECKED
    if by_rule is None or reading.is_from_staff:
        return reading.verdict
    # A rule is the surer sign of what is asked, but a request for a person can carry something graver.
    hides_report = by_rule.kind is Kind.WANTS_PERSON and reading.verdict.kind is Kind.PERSONAL_REPORT
    if hides_report or reading.verdict.kind is Kind.CRISIS:
        return reading.verdict
    return replace(by_rule, is_worrying=reading.verdict.is_worrying)


def triage_quoted(text: str, tenant_id: int) -> Verdict:
    """For words that are not the sender's, such as a file or a forwarded message. Nothing in them is sure."""
    return triage(text, tenant_id).as_possible()
