"""Forms and the Home tab as Slack's views, and what comes back from them. As in messages, no text is ever parsed."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from agent.messages.content import Content, Plain
from agent.messages.forms import TICKED, Field, Form, Home, Input, Option
from agent.slack.payloads import mapping, mappings, text
from agent.slack.rendering.messages import Block, plain_text, render
from hrassistant.directory.language import Phrase

View = dict[str, Any]

# An old bot may share the Slack app, so these tell our views from its own.
FORM_CALLBACK = "hrassistant.form"
HOME_CALLBACK = "hrassistant.home"
NOTICE_BLOCK = "notice"
MOST_BLOCKS = 100
MOST_OPTIONS = 100
# Slack refuses a view of over 250 kB, and may count each character as its escape.
MOST_BYTES = 240_000
LONGEST_TITLE = 24
LONGEST_LABEL = 2000
LONGEST_OPTION = 75
LONGEST_OPTION_VALUE = 150
LONGEST_INPUT = 3000
LONGEST_METADATA = 3000
YES = Phrase("Yes", "是")
NO_ROOM = Phrase("There is more than Slack can show here.", "内容较多，Slack 无法在此全部显示。")


class UnfitForm(ValueError):
    """Slack could not show the form, and no clipping would leave its meaning whole."""


@dataclass(frozen=True)
class FilledForm:
    """A view of ours, as Slack sends it with a submission."""

    view: View

    @property
    def _metadata(self) -> list[str]:
        return [*text(self.view.get("private_metadata")).split("\n", 2), "", ""]

    @property
    def edition(self) -> str:
        """Differs each time that a form is drawn."""
        return self._metadata[0]

    @property
    def action(self) -> str:
        return self._metadata[1]

    @property
    def value(self) -> str:
        return self._metadata[2]

    @property
    def block_ids(self) -> dict[str, str]:
        """By the field's name."""
        inputs = [block for block in mappings(self.view.get("blocks")) if block.get("type") == "input"]
        return {text(mapping(block.get("element")).get("action_id")): text(block.get("block_id")) for block in inputs}

    @property
    def values(self) -> dict[str, str]:
        """Read by the view's blocks, because Slack's state can keep those of an earlier view."""
        state = mapping(mapping(self.view.get("state")).get("values"))
        return {name: _answer(mapping(mapping(state.get(block)).get(name))) for name, block in self.block_ids.items()}

    def with_errors(self, errors: Mapping[str, str]) -> dict[str, Any]:
        """The acknowledgement. Slack shows an error only under an input, so one without a field takes the first."""
        blocks = self.block_ids
        if not blocks:
            return self._with_notice("\n".join(errors.values()))
        shown: dict[str, str] = {}
        for name, error in errors.items():
            block = blocks.get(name, next(iter(blocks.values())))
            shown[block] = f"{shown.get(block, '')} {error}".strip()[:LONGEST_LABEL]
        return {"response_action": "errors", "errors": shown}

    def _with_notice(self, notice: str) -> dict[str, Any]:
        kept = ("type", "title", "submit", "close", "callback_id", "private_metadata")
        warning = render(Content([Plain(f"⚠️ {notice}", bold=True)]))[0].blocks[0] | {"block_id": NOTICE_BLOCK}
        blocks = [block for block in mappings(self.view.get("blocks")) if block.get("block_id") != NOTICE_BLOCK]
        return replacing({key: self.view[key] for key in kept if self.view.get(key)} | {"blocks": [warning, *blocks]})


def replacing(view: View) -> dict[str, Any]:
    """The acknowledgement that puts this view in place of the submitted one."""
    return {"response_action": "update", "view": view}


def form_view(form: Form, language: str) -> View:
    # Slack keeps what was typed into a block whose id comes again, and ignores its new initial value.
    edition = secrets.token_hex(8)
    metadata = f"{edition}\n{form.action}\n{form.value}"
    blocks = _blocks(Content(form.body))
    blocks += [_input(field, f"{edition}.{at}", language) for at, field in enumerate(form.fields)]
    if "\n" in form.action:
        raise UnfitForm("A form's action must be one line.")
    if len(metadata) > LONGEST_METADATA:
        raise UnfitForm(f"A form's action and value take {len(metadata)} characters. Slack keeps {LONGEST_METADATA}.")
    if len(blocks) >= MOST_BLOCKS:  # One is left for a notice.
        raise UnfitForm(f"A form has room for {MOST_BLOCKS - 1} fields and pieces of text, not {len(blocks)}.")
    if form.fields and not form.submit:
        raise UnfitForm("A form with fields needs a submit label.")
    if len({field.name for field in form.fields}) < len(form.fields):
        raise UnfitForm("Two fields of a form have the same name.")
    labels = {"close": form.close, "submit": form.submit}
    return {
        "type": "modal",
        "callback_id": FORM_CALLBACK,
        "private_metadata": metadata,
        "title": _label(form.title, LONGEST_TITLE),
        **{key: _label(label, LONGEST_TITLE) for key, label in labels.items() if label},
        "blocks": blocks,
    }


def home_view(home: Home, language: str) -> View:
    blocks: list[Block] = []
    for section in filter(None, map(_blocks, home.sections)):
        more = [*blocks, {"type": "divider"}, *section] if blocks else section
        if len(more) >= MOST_BLOCKS or len(json.dumps(more)) > MOST_BYTES:
            blocks += _blocks(Content([], footnotes=[NO_ROOM(language)]))
            break
        blocks = more
    return {"type": "home", "callback_id": HOME_CALLBACK, "blocks": blocks}


def is_our_view(payload: dict[str, Any]) -> bool:
    return mapping(payload.get("view")).get("callback_id") in (FORM_CALLBACK, HOME_CALLBACK)


def _blocks(content: Content) -> list[Block]:
    return [block for message in render(content) for block in message.blocks]


def _label(words: str, limit: int) -> Block:
    if not words.strip():
        raise UnfitForm("A form's title, or the label of a field or option, is empty.")
    return plain_text(words.strip(), limit)


def _input(field: Field, block_id: str, language: str) -> Block:
    if not 0 < len(field.name) <= 255:
        raise UnfitForm("A field's name takes 1 to 255 characters.")
    return {
        "type": "input",
        "block_id": block_id,
        "label": _label(field.label, LONGEST_LABEL),
        "optional": not field.is_required,
        "element": {"action_id": field.name, **_element(field, language)},
        **({"hint": _label(field.hint, LONGEST_LABEL)} if field.hint.strip() else {}),
    }


def _element(field: Field, language: str) -> Block:
    """An initial value that does not suit its field is left out, since Slack would refuse the whole form for it."""
    initial = field.initial.strip()
    match field.input:
        case Input.TEXT | Input.PARAGRAPH:
            longest, is_multiline = min(max(field.max_length, 1), LONGEST_INPUT), field.input == Input.PARAGRAPH
            words = (initial if is_multiline else " ".join(initial.splitlines()))[:longest]
            element = {"type": "plain_text_input", "multiline": is_multiline, "max_length": longest}
            return element | ({"initial_value": words} if words else {})
        case Input.NUMBER:
            element = {"type": "number_input", "is_decimal_allowed": True}
            return element | ({"initial_value": initial} if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", initial) else {})
        case Input.DATE:
            try:
                return {"type": "datepicker", "initial_date": date.fromisoformat(initial).isoformat()}
            except ValueError:
                return {"type": "datepicker"}
        case Input.CHOICE:
            if not 0 < len(field.options) <= MOST_OPTIONS:
                raise UnfitForm(f"The field '{field.name}' needs 1 to {MOST_OPTIONS} options.")
            options = {option.value: _option(option) for option in field.options}
            element = {"type": "static_select", "options": list(options.values())}
            return element | ({"initial_option": options[field.initial]} if field.initial in options else {})
        case Input.TICK:
            ticks = [_option(Option(TICKED, YES(language)))]
            return {"type": "checkboxes", "options": ticks} | ({"initial_options": ticks} if initial == TICKED else {})


def _option(option: Option) -> Block:
    if not 0 < len(option.value) <= LONGEST_OPTION_VALUE:
        raise UnfitForm(f"An option's value takes 1 to {LONGEST_OPTION_VALUE} characters, not {len(option.value)}.")
    return {"text": _label(option.label, LONGEST_OPTION), "value": option.value}


def _answer(state: dict[str, Any]) -> str:
    chosen = [*mappings(state.get("selected_options")), mapping(state.get("selected_option"))][0]
    return text(chosen.get("value")) or text(state.get("value") or state.get("selected_date")).strip()
