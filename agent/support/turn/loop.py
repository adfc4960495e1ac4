"""The bounded loop. The model chooses a step; code carries it out or refuses it."""

from dataclasses import dataclass, field, replace

from agent.inference.chat import ChatMessage, ChatUnavailable, ImagePart, complete
from agent.knowledge.retrieval.results import SearchResult
from agent.messages.content import Markdown, Plain
from agent.support import phrases
from agent.support.citations import attributed, numbered
from agent.support.grounding.checks import ground_answer, ground_question, require_offered
from agent.support.grounding.handles import Guide, Handles
from agent.support.grounding.steps import SCHEMA, Rejected, Step, parse_step
from agent.support.models import Mode, Outcome
from agent.support.tools.search import search_for
from agent.support.triage import Kind, Topic, Verdict
from agent.support.turn import prompt
from agent.support.turn.reading import picture_links, read_link
from agent.support.turn.types import Answer, Attachment, Question, Trace
from artifacts.failures import ArtifactError
from artifacts.receiving import read_verified
from hrassistant.runtime.marking import gettext_noop

MAX_STEPS = 4
MAX_REJECTIONS = 2
MAX_LOOKS = 5
MODEL_ESCALATED = Verdict(
    Kind.PERSONAL_REPORT, Topic.OTHER, gettext_noop("The chat model took this for a personal matter.")
)


class NoUsableAnswer(Exception):
    """The model is down, or wrote nothing that may be sent. The trace says which."""


def run_loop(question: Question, result: SearchResult, trace: Trace) -> Answer:
    loop = _Loop(question, trace, tried_links=set(picture_links(question.text)))
    messages = prompt.opening_messages(question, result, trace, loop.handles)
    rejections = 0
    for remaining in reversed(range(MAX_STEPS)):
        reply = _call_model(messages, trace)
        try:
            outcome = loop.take(parse_step(reply), may_continue=remaining > 0)
        except Rejected as rejection:
            trace.faults.append(f"rejected:{rejection.code}")
            if (rejections := rejections + 1) == MAX_REJECTIONS:
                break
            outcome = ChatMessage("user", f"That reply was not sent. {rejection.advice}")
        if isinstance(outcome, Answer):
            return outcome
        if remaining == 1:
            outcome = replace(outcome, text=f"{outcome.text}\n\nThis is your last step: do not search or look.")
        messages += [ChatMessage("assistant", Handles.background_text(reply[:4000])), outcome]
    raise NoUsableAnswer


def _call_model(messages: list[ChatMessage], trace: Trace) -> str:
    try:
        completion = complete(messages, SCHEMA)
    except ChatUnavailable as failure:
        trace.faults.append(f"chat:{failure.code}")
        raise NoUsableAnswer from None
    trace.input_tokens += completion.input_tokens
    trace.output_tokens += completion.output_tokens
    return completion.text


@dataclass
class _Loop:
    question: Question
    trace: Trace
    tried_links: set[str]
    handles: Handles = field(default_factory=Handles)

    def take(self, step: Step, *, may_continue: bool) -> Answer | ChatMessage:
        """A decline, a refusal or an escalation is worded by code, so none can carry an unchecked claim."""
        question = self.question
        match step.action:
            case "answer":
                return self._answer(step)
            case "clarify":
                return Answer(Outcome.CLARIFY, Mode.MODEL, [Plain(ground_question(step, self.handles, self._asked()))])
            case "no_answer":
                return Answer(Outcome.NO_ANSWER, Mode.MODEL, [Plain(question.say(phrases.NO_ANSWER))])
            case "small_talk":
                return Answer(Outcome.ANSWERED, Mode.FIXED, [Plain(question.say(phrases.SMALL_TALK))])
            case "refuse":
                return Answer(Outcome.REFUSED, Mode.MODEL, [Plain(question.say(phrases.REFUSED))])
            case "escalate":
                return Answer(Outcome.ESCALATED, Mode.MODEL, verdict=MODEL_ESCALATED)
            case _ if not may_continue:
                raise Rejected("out_of_steps", "")
            case "search":
                result = search_for(step.text, question, self.trace)
                return ChatMessage("user", prompt.describe_passages(result, self.handles))
            case _:
                return self._look(step)

    def _answer(self, step: Step) -> Answer:
        language = self.question.language
        grounded = ground_answer(step, self.handles, self._asked())
        footnotes = numbered(grounded.cited, language)
        body: list[Markdown | Plain] = [Markdown(grounded.text)]
        if disputed := [hit for hit in grounded.cited if hit.conflicts]:
            # Shown by code, because the model may have given one side only.
            sides = {other for hit in disputed for other in (hit.passage_id, *hit.conflicts)}
            body.append(Plain(phrases.CONFLICT(language)))
            for hit in (hit for hit in grounded.cited if hit.passage_id in sides):
                body += attributed(hit.text, hit, language, dated=True)
        return Answer(Outcome.ANSWERED, Mode.MODEL, body, grounded.cited, grounded.assets, footnotes)

    def _asked(self) -> list[str]:
        history = self.question.history
        files = [*self.trace.attachments, *(each for earlier in history for each in earlier.attachments)]
        words = [self.question.text, *(earlier.question for earlier in history), *(each.text for each in files)]
        return [*words, self.question.audience.today.isoformat()]

    def _look(self, step: Step) -> ChatMessage:
        require_offered(step.assets or [""], self.handles.assets.keys() | self.handles.pasted)
        seen = [each for name in step.assets[:MAX_LOOKS] for each in self._open(name)]
        described = [prompt.describe_attachment(each, self.handles) for each in seen]
        text = "\n\n".join(described) or "It could not be opened. Do not guess at what it shows."
        return ChatMessage("user", text, prompt.images_of(seen))

    def _open(self, name: str) -> list[Attachment]:
        if name in self.handles.pasted:
            url, known = self.handles.links[name], len(self.trace.attachments)
            if url in self.tried_links:
                return self.trace.attachments
            self.tried_links.add(url)
            read_link(url, self.question, self.trace)
            return self.trace.attachments[known:]
        asset = self.handles.assets[name]
        if isinstance(asset, Guide):
            asset = Attachment(asset.asset.caption or "guide", "", refs=[asset.asset.ref])
        try:
            pictures = [ref for ref in asset.refs if ref.media_type in ("image/png", "image/jpeg")]
            stored = [ImagePart(ref.media_type, read_verified(ref).data) for ref in pictures]
        except ArtifactError as error:
            self.trace.faults.append(f"look:{error.code}")
            return []
        return [replace(asset, images=asset.images or stored)]
