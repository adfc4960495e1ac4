"""From a question to an answer. Slack, `ask`, `evaluate` and previews all come through here."""

from collections.abc import Sequence
from dataclasses import replace

from agent.inference.chat import chat_is_configured
from agent.knowledge.approved import find_approved_answer
from agent.knowledge.retrieval.results import SearchResult
from agent.messages.content import Markdown, Plain
from agent.messages.files import Downloaded, Skipped
from agent.support import phrases
from agent.support.citations import numbered
from agent.support.models import Mode, Outcome
from agent.support.notice import asks_for_notice, write_notice
from agent.support.scrubbing import for_search
from agent.support.tools.search import first_search, visible_hits
from agent.support.triage import Kind, Verdict, triage
from agent.support.triage.verdict import ORDINARY, gravest
from agent.support.turn.loop import NoUsableAnswer, run_loop
from agent.support.turn.quoting import quote
from agent.support.turn.reading import note_skipped, read_files, read_picture_links
from agent.support.turn.set_phrases import small_talk_reply
from agent.support.turn.types import Answer, Question, Trace
from hrassistant.directory.language import Language

ESCALATING = (Kind.CRISIS, Kind.PERSONAL_REPORT, Kind.WANTS_PERSON, Kind.CASE_STATUS)


def respond(question: Question, files: Sequence[Downloaded | Skipped] = (), *, over_limit: bool = False) -> Answer:
    """Call in the tenant's scope. `over_limit` stops a search, but never an escalation."""
    trace = Trace()
    read_files(files, question.language, trace)
    read_picture_links(question, trace)
    verdict = _triage(question, trace)
    answer = _fixed_reply(question, verdict, trace, over_limit) or _from_knowledge(question, verdict, trace)
    return replace(answer, verdict=answer.verdict or verdict, trace=trace)


def _triage(question: Question, trace: Trace) -> Verdict:
    tenant_id = question.audience.tenant_id
    in_files = [triage(attachment.text, tenant_id) for attachment in trace.attachments if attachment.text]
    # "Contact HR" in a screenshot is not the employee asking for a person.
    grave = [verdict for verdict in in_files if verdict.kind in (Kind.CRISIS, Kind.PERSONAL_REPORT)]
    # Read for meaning, a bare "goodbye" would pass for a farewell.
    is_set_phrase = small_talk_reply(question.text) or asks_for_notice(question.text)
    typed = ORDINARY if is_set_phrase else triage(question.text, tenant_id)
    return gravest([typed, *grave])


def _fixed_reply(question: Question, verdict: Verdict, trace: Trace, over_limit: bool) -> Answer | None:
    def fixed(outcome: Outcome, text: str) -> Answer:
        return Answer(outcome, Mode.FIXED, [Plain(text)])

    preferences = question.preferences
    if verdict.kind in ESCALATING:
        return Answer(Outcome.ESCALATED, Mode.FIXED)
    if verdict.kind == Kind.OTHERS_DATA:
        return fixed(Outcome.REFUSED, question.say(phrases.OTHERS_DATA))
    if asks_for_notice(question.text) and not trace.attachments:
        lines = write_notice(preferences, question.language).lines
        return Answer(Outcome.ANSWERED, Mode.FIXED, [Plain(line) for line in lines], is_notice=True)
    if over_limit:
        return fixed(Outcome.REFUSED, question.say(phrases.TOO_MANY, limit=preferences.questions_per_hour))
    if len(question.text) > preferences.question_characters:
        return fixed(Outcome.REFUSED, question.say(phrases.TOO_LONG, limit=preferences.question_characters))
    if trace.attachments:
        return None
    if trace.unread and not for_search(question.text):
        return fixed(Outcome.CLARIFY, question.say(phrases.SAY_MORE))
    phrase = small_talk_reply(question.text)
    # After "Morning or afternoon?", "morning" is the answer.
    if phrase and (phrase is phrases.THANKS or not _follows_a_question(question)):
        return fixed(Outcome.CLARIFY if phrase is phrases.SAY_MORE else Outcome.ANSWERED, question.say(phrase))
    return None


def _follows_a_question(question: Question) -> bool:
    last = question.history[-1].answer if question.history else ""
    declines = [question.preferences.say(phrases.NO_ANSWER, language) for language in Language]
    return last.endswith(("?", "？")) and not last.endswith(tuple(declines))


def _from_knowledge(question: Question, verdict: Verdict, trace: Trace) -> Answer:
    if not trace.attachments and (approved := _approved(question, trace)):
        return approved
    result = first_search(question, trace)
    if verdict.kind == Kind.OWN_BALANCE:
        return _without_balance(result, question, trace)
    if not chat_is_configured():
        return _quoted(result, question, trace)
    try:
        return run_loop(question, result, trace)
    except NoUsableAnswer:
        return _quoted(result, question, trace, in_place_of_model=True)


def _approved(question: Question, trace: Trace) -> Answer | None:
    match = find_approved_answer(question.audience, for_search(question.text), drafts=question.drafts)
    if match is None:
        return None
    cited = visible_hits(question.audience, match.passage_ids, question.drafts)
    trace.retrieved += cited
    assets = {asset.ref: asset for hit in cited for asset in hit.assets}
    footnotes = [*numbered(cited, question.language), phrases.APPROVED(question.language)]
    return Answer(Outcome.ANSWERED, Mode.APPROVED, [Markdown(match.text)], cited, list(assets.values()), footnotes)


def _without_balance(result: SearchResult, question: Question, trace: Trace) -> Answer:
    """Always quoted: a model could pass off an entitlement as the days left, and no figure check would see it."""
    rule, lead = _quoted(result, question, trace), Plain(question.say(phrases.NO_BALANCE))
    return replace(rule, body=[lead, *rule.body] if rule.cited else [lead])


def _quoted(result: SearchResult, question: Question, trace: Trace, *, in_place_of_model: bool = False) -> Answer:
    # A picture without words was only kept for the vision model.
    for attachment in [attachment for attachment in trace.attachments if not attachment.text]:
        trace.attachments.remove(attachment)
        note_skipped(Skipped(attachment.name, "no_text"), question.language, trace)
    return quote(result, question, phrases.QUOTED_INSTEAD if in_place_of_model else phrases.QUOTED)
