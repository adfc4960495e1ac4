"""Offers a form. Only the employee's click opens it, and only their confirmation submits it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from agent.messages.content import Button, Link, Plain
from agent.messages.dates import in_words
from agent.messages.forms import Input
from agent.support.turn.filling import filled
from agent.support.turn.outcomes import Mode, Offered, Outcome
from agent.support.turn.records import FormOnOffer
from agent.support.turn.types import Answer, Choice, Question
from hrassistant.directory.language import Phrase

NOT_SUBMITTED = Phrase(
    "Nothing has been submitted yet. Press “{button}” to check the form and send it.",
    "目前还没有提交任何申请。请点击“{button}”，核对后再提交。",
)
FILLED_IN = Phrase("From your message:", "已根据你的消息填写：")
VALUE = Phrase("• {label}: {value}", "• {label}：{value}")
ELSEWHERE = Phrase(
    "Nothing has been submitted: “{name}” is done in another system, at this link.",
    "我没有提交任何申请：“{name}”需要在另一个系统中办理，请使用下面的链接。",
)


def propose(form: FormOnOffer, said: Sequence[str], question: Question) -> Answer:
    """What was said later overrides what was said earlier."""
    language = question.language
    values: dict[str, str] = {}
    for words in said:
        newer = filled(form, words, question)
        values = {
            name: value for name, value in values.items() if name != "half_day" or "first_day" not in newer
        } | newer
    way_in = form.way_in(language, values)
    if isinstance(way_in, Link):
        body = [Plain(ELSEWHERE(language, name=form.name(language)))]
        return Answer(Outcome.ANSWERED, Mode.FIXED, body, links=[way_in], is_from_records=True)
    shown = list(_shown(form, values, question))
    answer = _offering(way_in, language)
    return replace(answer, body=[*answer.body, Plain("\n".join([FILLED_IN(language), *shown]))]) if shown else answer


def propose_again(choice: Choice, language: str) -> Answer:
    """For a typed "yes": Slack opens a form only after a click."""
    return replace(
        _offering(Button(choice.label, choice.action, choice.value, primary=True), language), is_from_records=False
    )


def beside_policy(form: FormOnOffer, question: Question) -> Answer:
    way_in = form.way_in(question.language, {})
    if isinstance(way_in, Link):
        return Answer(Outcome.ANSWERED, Mode.FIXED, links=[way_in])
    return Answer(Outcome.ANSWERED, Mode.FIXED, offers=[Offered.FORM], buttons=[replace(way_in, primary=False)])


def _offering(button: Button, language: str) -> Answer:
    body = [Plain(NOT_SUBMITTED(language, button=button.label))]
    return Answer(Outcome.ANSWERED, Mode.FIXED, body, offers=[Offered.FORM], buttons=[button], is_from_records=True)


def _shown(form: FormOnOffer, values: Mapping[str, str], question: Question) -> Iterator[str]:
    """Dates and choices, which were interpreted. Free text, such as a bank account, is not repeated."""
    language = question.language
    for field in form.fields(language):
        value = values.get(field.name)
        if value and field.input == Input.DATE:
            day = in_words(date.fromisoformat(value), language, question.audience.today, weekday=True)
            yield VALUE(language, label=field.label, value=day)
        yield from (
            VALUE(language, label=field.label, value=each.label) for each in field.options if each.value == value
        )
