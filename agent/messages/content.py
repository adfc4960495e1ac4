"""What an application hands to the outbox. None of it is Slack markup, so none of it can act as markup."""

from collections.abc import Sequence
from dataclasses import dataclass

from artifacts.refs import ArtifactRef


@dataclass(frozen=True)
class Markdown:
    text: str
    quoted: bool = False


@dataclass(frozen=True)
class Plain:
    """Shown character for character."""

    text: str
    bold: bool = False
    italic: bool = False
    quoted: bool = False


@dataclass(frozen=True)
class Link:
    """A link that code vouches for, such as an admin page."""

    label: str
    url: str


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    value: str = ""
    primary: bool = False


@dataclass(frozen=True)
class OutgoingFile:
    ref: ArtifactRef
    filename: str
    title: str = ""


@dataclass(frozen=True)
class Content:
    body: Sequence[Markdown | Plain | Link]
    footnotes: Sequence[str] = ()
    buttons: Sequence[Button] = ()
    files: Sequence[OutgoingFile] = ()
    # Replaces the text in notifications, where a private message must not show.
    preview: str = ""
    # Markdown links to these domains are clickable. Any other shows its address, as text.
    link_domains: Sequence[str] = ()
