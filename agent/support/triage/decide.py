"""Puts the keyword rules and the examples together."""

import logging

from agent.inference.errors import InferenceError
from agent.support.triage.crisis import crisis_verdict, hints_at_crisis
from agent.support.triage.rules import demands_a_person, rule_verdict
from agent.support.triage.verdict import ORDINARY, UNCHECKED, Kind, Topic, Verdict, gravest

logger = logging.getLogger(__name__)

_HINTED = Verdict.because(Kind.CRISIS, Topic.SELF_HARM, "wording").as_possible()


def triage(text: str, tenant_id: int, *, asker: str = "") -> Verdict:
    """`asker` is the sender's name on the roster. Never fails for want of a model: the rules then decide alone."""
    # Django imports this package before models can be defined.
    from agent.support.triage.meaning import read_meaning
    from agent.support.triage.roster import without_names

    if crisis := crisis_verdict(text):
        return crisis
    if not any(map(str.isalpha, text)):
        return ORDINARY
    hints = [_HINTED] if hints_at_crisis(text) else []
    nameless = without_names(text, tenant_id, asker)
    by_rule = rule_verdict(nameless)
    try:
        reading = read_meaning(nameless, tenant_id, as_typed=text)
    except InferenceError as error:
        logger.warning("triage by rules alone tenant=%s code=%s", tenant_id, error.code)
        return gravest([by_rule or UNCHECKED, *hints, UNCHECKED])
    if by_rule is None or reading.is_from_staff:
        return gravest([reading.verdict, *hints])
    # "They fired me a vase" has the words of a report. A rule acts only where meaning does not rule it out.
    is_sure = by_rule.kind in reading.plausible or (by_rule.kind is Kind.WANTS_PERSON and demands_a_person(nameless))
    return gravest([by_rule if is_sure else by_rule.as_possible(), reading.verdict, *hints])


def triage_quoted(text: str, tenant_id: int) -> Verdict:
    """For words that are not the sender's, such as a file or a forwarded message. Nothing in them is sure."""
    from agent.support.triage.meaning import read_quoted_meaning

    if not any(map(str.isalpha, text)):
        return ORDINARY
    try:
        return read_quoted_meaning(text, tenant_id)
    except InferenceError as error:
        logger.warning("triage of quoted words by rules alone tenant=%s code=%s", tenant_id, error.code)
        return gravest([UNCHECKED, (crisis_verdict(text) or rule_verdict(text) or UNCHECKED).as_possible()])
