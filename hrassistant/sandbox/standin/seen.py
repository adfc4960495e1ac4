"""A conversation, a modal and the Home tab as a person sees them."""

from dataclasses import dataclass, field

from . import display
from .inputs import held_by, inputs_of
from .state import BOT_USER_ID, Json, Message
from .workspace import Workspace


@dataclass(frozen=True)
class Button:
    label: str
    action_id: str
    value: str | None
    url: str | None
    block_id: str
    channel: str
    message_ts: str  # Empty on the Home tab.


@dataclass(frozen=True)
class SeenFile:
    id: str
    name: str
    title: str
    mimetype: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class SeenMessage:
    ts: str
    text: str  # What is drawn, without styles or button labels.
    from_bot: bool
    channel: str
    thread_ts: str | None
    ephemeral: bool
    edited: bool
    files: list[SeenFile]
    reactions: list[str]
    raw_text: str = field(repr=False)
    blocks: list[Json] = field(repr=False)
    metadata: Json | None = field(repr=False)
    paragraphs: list[Json] = field(repr=False)

    @property
    def buttons(self) -> list[Button]:
        return _buttons(self.paragraphs, self.channel, self.ts)

    @property
    def bold(self) -> list[str]:
        return [span["text"] for span in self._spans() if span.get("bold")]

    @property
    def links(self) -> list[str]:
        return [span["url"] for span in self._spans() if "url" in span]

    @property
    def mentions(self) -> list[str]:
        """Whom the message notifies, through its blocks or its fallback text."""
        spans = self._spans() + display.mrkdwn_spans(self.raw_text)
        return sorted({span["mention"] for span in spans if "mention" in span})

    def _spans(self) -> list[Json]:
        return [span for paragraph in self.paragraphs for span in paragraph["spans"]]


@dataclass(frozen=True)
class SeenField:
    name: str  # Its action id.
    kind: str  # Slack's type of element.
    value: str  # For a choice, the option's value.
    is_required: bool
    hint: str
    options: list[str]  # Their labels.


@dataclass(frozen=True)
class SeenModal:
    title: str
    text: str  # Without the fields.
    fields: dict[str, SeenField]  # By label, as are `values` and `errors`.
    errors: dict[str, str]
    submit: str
    close: str
    trouble: str  # Slack's own complaint, when the application gave no answer or a faulty one.

    @property
    def values(self) -> dict[str, str]:
        return {label: each.value for label, each in self.fields.items()}


@dataclass(frozen=True)
class SeenHome:
    text: str
    buttons: list[Button]

    def button(self, label: str) -> Button:
        """The first with that label."""
        for button in self.buttons:
            if button.label == label:
                return button
        raise LookupError(f"No button {label!r} among {[each.label for each in self.buttons]}")


def _buttons(paragraphs: list[Json], channel: str, ts: str) -> list[Button]:
    return [
        Button(
            each["text"]["text"], each["action_id"], each.get("value"), each.get("url"), row["block_id"], channel, ts
        )
        for row in paragraphs
        for each in row.get("buttons", [])
    ]


def see_home(view: Json, channel: str) -> SeenHome:
    drawn = display.paragraphs("", view["blocks"])
    return SeenHome(display.plain_text(drawn), _buttons(drawn, channel, ""))


def see_modal(view: Json) -> SeenModal:
    labels = {block["block_id"]: block["label"]["text"] for block in inputs_of(view)}
    return SeenModal(
        title=view["title"]["text"],
        text=display.plain_text([each for each in display.paragraphs("", view["blocks"]) if each["kind"] != "input"]),
        fields={block["label"]["text"]: _see_field(view, block) for block in inputs_of(view)},
        errors={labels[block_id]: error for block_id, error in view.get("errors", {}).items()},
        submit=view.get("submit", {}).get("text", ""),
        close=view.get("close", {}).get("text", ""),
        trouble=view.get("trouble", ""),
    )


def _see_field(view: Json, block: Json) -> SeenField:
    element = block["element"]
    return SeenField(
        name=element["action_id"],
        kind=element["type"],
        value=held_by(view, block),
        is_required=not block.get("optional"),
        hint=block.get("hint", {}).get("text", ""),
        options=[option["text"]["text"] for option in element.get("options", [])],
    )


def is_from_bot(message: Message) -> bool:
    return message.user == BOT_USER_ID or message.bot_id is not None


def see(workspace: Workspace, message: Message) -> SeenMessage:
    drawn = display.paragraphs(message.text, message.blocks)
    files = [workspace.state.files[file_id] for file_id in message.files]
    return SeenMessage(
        ts=message.ts,
        text=display.plain_text(drawn),
        from_bot=is_from_bot(message),
        channel=message.channel,
        thread_ts=message.thread_ts,
        ephemeral=message.only_for is not None,
        edited=message.edited_ts is not None,
        files=[SeenFile(file.id, file.name, file.title, file.mimetype, workspace.content(file)) for file in files],
        reactions=list(message.reactions),
        raw_text=message.text,
        blocks=message.blocks,
        metadata=message.metadata,
        paragraphs=drawn,
    )
