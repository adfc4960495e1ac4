"""The parts that every paged answer of Slack has."""

from typing import Any

from agent.slack.api import Effect, SlackFailure


def entries(page: dict[str, Any], name: str) -> list[dict[str, Any]]:
    # An answer without its list must not pass for an empty one.
    if not isinstance(page.get(name), list):
        raise SlackFailure("bad_response", Effect.UNCERTAIN)
    return [each for each in page[name] if isinstance(each, dict)]


def next_cursor(page: dict[str, Any]) -> str:
    return str((page.get("response_metadata") or {}).get("next_cursor") or "")
