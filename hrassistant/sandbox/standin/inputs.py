"""What a modal's inputs hold, and what Slack's client checks before it submits them."""

import re
from collections.abc import Mapping
from datetime import date

from .state import Json


def inputs_of(view: Json) -> list[Json]:
    return [block for block in view["blocks"] if block["type"] == "input"]


def held_by(view: Json, block: Json) -> str:
    """What was last entered, or else the initial value. Several options' values are on a line each."""
    return str(view.get("entered", {}).get(block["block_id"], initial_of(block["element"])))


def initial_of(element: Json) -> str:
    options = filter(None, [element.get("initial_option"), *element.get("initial_options", [])])
    return element.get("initial_value") or element.get("initial_date") or "\n".join(each["value"] for each in options)


def fault_in(element: Json, value: str) -> str:
    """Why the element cannot hold this value, if it cannot."""
    match element["type"]:
        case "plain_text_input":
            least, most = element.get("min_length", 0), element.get("max_length", 3000)
            return "" if least <= len(value) <= most else f"must have {least} to {most} characters"
        case "number_input":
            pattern = r"-?([0-9]+|[0-9]*\.[0-9]+)" if element["is_decimal_allowed"] else r"-?[0-9]+"
            return "" if re.fullmatch(pattern, value) else "must be a number"
        case "datepicker":
            return "" if _is_date(value) else "must be a date as YYYY-MM-DD"
    values = [option["value"] for option in element["options"]]
    return "" if set(_picked(element, value)) <= set(values) else f"must be among {values}"


def fill_in(view: Json, values: Mapping[str, str | bool]) -> dict[str, str]:
    """Each input's value by its block id. `values` is keyed by block id, action id or label."""
    entered, unused = {}, set(values)
    for block in inputs_of(view):
        element, label = block["element"], block["label"]["text"]
        name = next((name for name in (block["block_id"], element["action_id"], label) if name in values), None)
        value = held_by(view, block) if name is None else _as_value(element, values[name])
        unused -= {name}
        if not value and not block.get("optional"):
            raise LookupError(f"“{label}” is required")
        if value and (fault := fault_in(element, value)):
            raise ValueError(f"“{label}” {fault}")
        entered[block["block_id"]] = value
    if unused:
        raise LookupError(f"No field {sorted(unused)} among {[block['label']['text'] for block in inputs_of(view)]}")
    return entered


def state_of(view: Json) -> Json:
    return {"values": {block["block_id"]: _state(block["element"], held_by(view, block)) for block in inputs_of(view)}}


def _as_value(element: Json, given: str | bool) -> str:
    """An option may be named by its label, and True ticks every box."""
    options = element.get("options", [])
    if isinstance(given, bool):
        return "\n".join(option["value"] for option in options if given)
    by_label = {option["text"]["text"]: option["value"] for option in options}
    return given if any(option["value"] == given for option in options) else by_label.get(given, given)


def _picked(element: Json, value: str) -> list[str]:
    return value.split("\n") if element["type"] == "checkboxes" else [value]


def _state(element: Json, value: str) -> Json:
    chosen = [option for option in element.get("options", []) if option["value"] in _picked(element, value)]
    answers: dict[str, Json] = {
        "plain_text_input": {"value": value or None},
        "number_input": {"value": value or None},
        "datepicker": {"selected_date": value or None},
        "checkboxes": {"selected_options": chosen},
    }
    answer = answers.get(element["type"], {"selected_option": chosen[0] if chosen else None})
    return {element["action_id"]: {"type": element["type"], **answer}}


def _is_date(value: str) -> bool:
    try:
        return date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False
