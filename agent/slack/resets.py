"""The three ways to ask for a new conversation: the command, the button and a few typed words."""

import re
import unicodedata

from django.conf import settings

from agent.slack.models import InboxItem, ItemKind

RESET_ACTION = "reset"
RESET_WORDS = frozenset({"/new", "new chat", "新对话"})


def asks_for_reset(item: InboxItem) -> bool:
    if item.kind != ItemKind.MESSAGE:
        return item.kind == ItemKind.COMMAND or item.action == RESET_ACTION
    words = re.sub(r"\s+", " ", unicodedata.normalize("NFKC", item.text)).strip(" .!。`*_").casefold()
    return not item.files and not item.quoted and words in RESET_WORDS | {settings.SLACK_RESET_COMMAND}
