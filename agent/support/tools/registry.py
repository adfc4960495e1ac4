"""A tool is a function and its arguments. The model names it as a step's action, and code runs it.

Who is asking comes in the context, so no tool takes a person, a tenant or a region as an argument.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from django.conf import settings
from django.utils.module_loading import import_string
from pydantic import BaseModel, ConfigDict, ValidationError

from agent.knowledge.retrieval.results import SearchResult
from agent.support.grounding.handles import Handles
from agent.support.grounding.steps import Rejected
from agent.support.turn.types import Answer, Attachment, Fact, Question, Trace


class Arguments(BaseModel):
    """Its fields stand in the step beside "action"."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True)
class Context:
    question: Question
    trace: Trace
    handles: Handles = field(default_factory=Handles)
    fetched_links: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Result:
    """Passages and facts are evidence. What a file shows is not."""

    passages: SearchResult | None = None
    facts: Sequence[Fact] = ()
    seen: Sequence[Attachment] = ()
    # A reply that code has worded. It ends the turn, unless the message asked more.
    proposal: Answer | None = None


@dataclass(frozen=True)
class Tool:
    name: str
    # The function's docstring, which tells the model when and how to use it.
    description: str
    arguments: type[Arguments]
    function: Callable[[Context, Any], Result]

    def run(self, context: Context, given: Mapping[str, Any]) -> Result:
        try:
            arguments = self.arguments.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise Rejected(
                "bad_arguments", f'For "{self.name}", "{first["loc"][0]}" is wrong: {first["msg"]}.'
            ) from None
        return self.function(context, arguments)


def tools() -> dict[str, Tool]:
    """Those that the setting SUPPORT_TOOLS names."""
    return {name: _tool(name, import_string(path)) for name, path in settings.SUPPORT_TOOLS.items()}


def _tool(name: str, function: Callable[[Context, Any], Result]) -> Tool:
    description = " ".join((inspect.getdoc(function) or "").split())
    return Tool(name, description, get_type_hints(function)["arguments"], function)
