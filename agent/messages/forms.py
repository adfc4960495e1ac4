"""Forms and the Home page, as an application describes them. Like `content`, none of it is Slack markup."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from agent.messages.content import Content, Markdown, Plain


class Input(StrEnum):
    TEXT = "text"
    PARAGRAPH = "paragraph"
    NUMBER = "number"
    DATE = "date"
    CHOICE = "choice"
    TICK = "tick"


@dataclass(frozen=True)
class Option:
    value: str
    label: str


@dataclass(frozen=True)
class Field:
    """Its value is always text: a date in ISO form, an option's value, `TICKED`, or nothing."""

    name: str
    label: str
    input: Input = Input.TEXT
    is_required: bool = True
    initial: str = ""
    options: Sequence[Option] = ()
    hint: str = ""
    max_length: int = 1000


TICKED = "yes"


@dataclass(frozen=True)
class Form:
    """Without a `submit` label it only shows its body, and can be closed."""

    title: str
    close: str
    body: Sequence[Markdown | Plain] = ()
    fields: Sequence[Field] = ()
    submit: str = ""
    # Both come back with the submission.
    action: str = ""
    value: str = ""


@dataclass(frozen=True)
class FormErrors:
    """Shown under the fields that they name. The form stays open."""

    by_field: Mapping[str, str]


@dataclass(frozen=True)
class Home:
    """Each section has its own buttons. Files are not shown."""

    sections: Sequence[Content]
