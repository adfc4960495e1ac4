"""Block Kit's limits, as a table of shapes and the one function that checks a value against it."""

import json
import secrets
from dataclasses import dataclass
from typing import Any, NoReturn

from .inputs import fault_in, initial_of
from .state import Json, SlackError

MARKDOWN_BUDGET = 12_000
VIEW_BYTES = 250_000


@dataclass(frozen=True)
class Text:
    most: int = 1_000_000
    least: int = 1


@dataclass(frozen=True)
class Many:
    item: object
    most: int = 10_000
    least: int = 1


class Typed:
    """An object whose `type` picks its shape. In a shape, a key that ends in `?` is optional."""

    def __init__(self, **shapes: Json) -> None:
        self.shapes = shapes


def plain(most: int) -> Typed:
    return Typed(plain_text={"text": Text(most), "emoji?": bool})


def formatted(most: int) -> Typed:
    return Typed(**plain(most).shapes, mrkdwn={"text": Text(most), "verbatim?": bool})


STYLE = {"style?": {"bold?": bool, "italic?": bool, "strike?": bool, "code?": bool, "underline?": bool}}
SPANS = Many(
    Typed(
        text={"text": Text(), **STYLE},
        link={"url": Text(3000), "text?": Text(least=0), "unsafe?": bool, **STYLE},
        emoji={"name": Text(), "unicode?": Text()},
        user={"user_id": Text(), **STYLE},
        channel={"channel_id": Text(), **STYLE},
        usergroup={"usergroup_id": Text(), **STYLE},
        broadcast={"range": {"here", "channel", "everyone"}},
        date={"timestamp": int, "format": Text(), "fallback?": Text(), "url?": Text()},
    ),
    least=0,
)
RICH_TEXT = Typed(
    rich_text_section={"elements": SPANS},
    rich_text_quote={"elements": SPANS, "border?": int},
    rich_text_preformatted={"elements": SPANS, "border?": int},
    rich_text_list={
        "style": {"bullet", "ordered"},
        "elements": Many(Typed(rich_text_section={"elements": SPANS})),
        "indent?": range(9),
        "offset?": int,
        "border?": int,
    },
)
ACTION = {"action_id?": Text(255)}
OPTION = {"text": formatted(75), "value": Text(150), "description?": formatted(75)}
CONFIRM = {"title": plain(100), "text": formatted(300), "confirm": plain(30), "deny": plain(30), "style?": Text()}
BUTTON = {
    **ACTION,
    "text": plain(75),
    "value?": Text(2000),
    "url?": Text(3000),
    "style?": {"primary", "danger"},
    "confirm?": CONFIRM,
    "accessibility_label?": Text(75),
}
CHOICES = {
    "static_select": {**ACTION, "options": Many(OPTION, 100), "initial_option?": OPTION, "placeholder?": plain(150)},
    "radio_buttons": {**ACTION, "options": Many(OPTION, 10), "initial_option?": OPTION},
    "checkboxes": {**ACTION, "options": Many(OPTION, 10), "initial_options?": Many(OPTION, 10)},
}
TEXT_INPUT = {
    **ACTION,
    "multiline?": bool,
    "placeholder?": plain(150),
    "initial_value?": Text(3000, least=0),
    "min_length?": range(3001),
    "max_length?": range(1, 3001),
    "focus_on_load?": bool,
}
NUMBER_INPUT = {**ACTION, "is_decimal_allowed": bool, "initial_value?": Text(), "placeholder?": plain(150)}
DATE_PICKER = {**ACTION, "initial_date?": Text(), "placeholder?": plain(150)}
IMAGE = {"alt_text": Text(2000), "image_url?": Text(3000), "slack_file?": {"id?": Text(), "url?": Text()}}
_BLOCKS: dict[str, Json] = {
    "section": {
        "text?": formatted(3000),
        "fields?": Many(formatted(2000), 10),
        "accessory?": Typed(button=BUTTON, image=IMAGE, **CHOICES),
        "expand?": bool,
    },
    "header": {"text": plain(150)},
    "divider": {},
    "context": {"elements": Many(Typed(**formatted(3000).shapes, image=IMAGE), 10)},
    "actions": {"elements": Many(Typed(button=BUTTON, **CHOICES), 25)},
    "rich_text": {"elements": Many(RICH_TEXT)},
    "markdown": {"text": Text(MARKDOWN_BUDGET)},
    "image": {**IMAGE, "title?": plain(2000)},
    "input": {
        "label": plain(2000),
        "element": Typed(plain_text_input=TEXT_INPUT, number_input=NUMBER_INPUT, datepicker=DATE_PICKER, **CHOICES),
        "hint?": plain(2000),
        "optional?": bool,
        "dispatch_action?": bool,
    },
}
BLOCK = Typed(**{kind: {**shape, "block_id?": Text(255)} for kind, shape in _BLOCKS.items()})
_VIEW = {"blocks": list, "callback_id?": Text(255), "private_metadata?": Text(3000, least=0), "external_id?": Text(255)}
HOME = Typed(home=_VIEW)
MODAL = Typed(
    modal={
        **_VIEW,
        "title": plain(24),
        "submit?": plain(24),
        "close?": plain(24),
        "clear_on_close?": bool,
        "notify_on_close?": bool,
    }
)


def _refuse(reason: str, where: str) -> NoReturn:
    raise SlackError("invalid_blocks", f"{reason} [json-pointer:{where}]")


def _check(value: Any, shape: object, where: str) -> None:
    match shape:
        case Text(most, least):
            if not isinstance(value, str) or not least <= len(value) <= most:
                _refuse(f"must be a string of {least} to {most} characters", where)
        case Many(item, most, least):
            if not isinstance(value, list) or not least <= len(value) <= most:
                _refuse(f"must be a list of {least} to {most} items", where)
            for index, member in enumerate(value):
                _check(member, item, f"{where}/{index}")
        case Typed():
            if not isinstance(value, dict) or str(value.get("type")) not in shape.shapes:
                _refuse(f"type must be one of {', '.join(shape.shapes)}", where)
            _check_fields(value, {"type": str, **shape.shapes[value["type"]]}, where)
        case dict():
            _check_fields(value, shape, where)
        case set() | range():
            if not isinstance(value, str | int) or value not in shape:
                _refuse("is not an allowed value", where)
        case type():
            if not isinstance(value, shape):
                _refuse(f"must be of type {shape.__name__}", where)


def _check_fields(value: Any, shape: Json, where: str) -> None:
    if not isinstance(value, dict):
        _refuse("must be an object", where)
    for extra in value.keys() - {key.rstrip("?") for key in shape}:
        _refuse(f"invalid additional property: {extra}", where)
    for key, field_shape in shape.items():
        name = key.rstrip("?")
        if name in value:
            _check(value[name], field_shape, f"{where}/{name}")
        elif name == key:
            _refuse(f"missing required field: {name}", where)


def controls_of(block: Json) -> list[Json]:
    elements = block["elements"] if block["type"] == "actions" else [block.get("accessory") or block.get("element")]
    return [element for element in elements if element and element["type"] != "image"]


def _name_uniquely(items: list[Json], key: str, where: str) -> None:
    names = [item.setdefault(key, secrets.token_urlsafe(4)) for item in items]
    if len(set(names)) < len(names):
        _refuse(f"{key} already exists", where)


def _check_initial(control: Json, where: str) -> None:
    for option in filter(None, [control.get("initial_option"), *control.get("initial_options", [])]):
        if option not in control["options"]:
            _refuse("an initial option must exactly match one of the options", where)
    if (initial := initial_of(control)) and (fault := fault_in(control, initial)):
        _refuse(f"the initial value {fault}", where)


def checked_blocks(blocks: object, most: int = 50) -> list[Json]:
    """The blocks as Slack stores them, with an id on each block and control, or `invalid_blocks`."""
    if not isinstance(blocks, list):
        raise SlackError("invalid_blocks_format")
    _check(blocks, Many(BLOCK, most, least=0), "/blocks")
    _name_uniquely(blocks, "block_id", "/blocks")
    for index, block in enumerate(blocks):
        _name_uniquely(controls_of(block), "action_id", f"/blocks/{index}")
        for control in controls_of(block):
            _check_initial(control, f"/blocks/{index}")
        if block["type"] == "section" and not block.keys() & {"text", "fields"}:
            _refuse("must define either text or fields", f"/blocks/{index}")
        if block["type"] == "image" and not block.keys() & {"image_url", "slack_file"}:
            _refuse("must define either image_url or slack_file", f"/blocks/{index}")
    if sum(len(block["text"]) for block in blocks if block["type"] == "markdown") > MARKDOWN_BUDGET:
        _refuse(f"markdown blocks share {MARKDOWN_BUDGET} characters", "/blocks")
    return blocks


def checked_modal(view: Any) -> Json:
    return _checked_view(view, MODAL)


def checked_home(view: Any) -> Json:
    return _checked_view(view, HOME)


def _checked_view(view: Any, shape: Typed) -> Json:
    try:
        _check(view, shape, "/view")
        blocks = checked_blocks(view["blocks"], most=100)
        if shape is MODAL and "submit" not in view and any(block["type"] == "input" for block in blocks):
            _refuse("must define submit to use an input block", "/view")
    except SlackError as error:
        raise SlackError("invalid_arguments", response_metadata=error.body["response_metadata"]) from None
    if len(json.dumps(view)) > VIEW_BYTES:
        raise SlackError("view_too_large")
    return dict(view) | {"hash": secrets.token_hex(8)}
