"""Where memory ends. A follow-up with no subject of its own shows whether the earlier question was remembered.

Each row also asks it inside the boundary, so an assistant that remembers nothing cannot pass.
"""

import secrets
from datetime import datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agent.evaluation.acceptance.chat import Chat
from agent.evaluation.acceptance.policies import ALLOWANCE, ALLOWANCE_QUESTION
from agent.evaluation.acceptance.scene import Cast
from agent.evaluation.acceptance.verdicts import NotRun, require
from agent.slack.inbox import RESET_DONE
from agent.slack.intake import take_command
from hrassistant.directory.models import MemoryMode

FOLLOW_UP = "Can you explain that in more detail?"
FORGOT = "A follow-up lost its subject where it should have been remembered."


def one_day(cast: Cast) -> str:
    with cast.scene(MemoryMode.DAY):
        _raise_subject(cast.first, ts=_from_midnight(cast.first, 10))
        require(_remembers(cast.first, ts=_from_midnight(cast.first, -10, days=1)), FORGOT)
    return "A follow-up at 23:59 kept the subject of a question at 00:00."


def midnight(cast: Cast) -> str:
    chat = cast.first
    with cast.scene(MemoryMode.DAY):
        _raise_subject(chat, ts=_from_midnight(chat, -20))
        require(_remembers(chat, ts=_from_midnight(chat, -10)), FORGOT)
        require(not _remembers(chat, ts=_from_midnight(chat, 10)), "Yesterday's subject was still remembered.")
    return f"Remembered at 23:59 and forgotten at 00:00, {chat.account.region.zone} time."


def between_employees(cast: Cast) -> str:
    colleague = cast.second
    with cast.scene(MemoryMode.DAY):
        _raise_subject(cast.first)
        require(not _remembers(colleague), "One account's subject turned up in the other's conversation.")
        require(_remembers(cast.first), FORGOT)
    return "Remembered for the asker, and unknown to a colleague who may read the same policy."


def reset(cast: Cast) -> str:
    chat, command = cast.first, settings.SLACK_RESET_COMMAND
    with cast.scene(MemoryMode.DAY):
        # Slack's clock stamps the questions and ours the command, so all are given ours.
        _raise_subject(chat, ts=_now())
        require(_remembers(chat, ts=_now()), FORGOT)
        asked_ts = chat.announce(command)
        form = {"command": command, "user_id": chat.account.slack_user_id, "channel_id": chat.channel}
        take_command(chat.slack.application, form | {"trigger_id": secrets.token_hex(8)})
        heard = chat.listen(asked_ts)
        require(heard.says(RESET_DONE.en) or heard.says(RESET_DONE.zh), f"{command} was not confirmed.")
        require(not _remembers(chat, ts=_now()), f"The subject was still remembered after {command}.")
    return f"Remembered before {command}, which was confirmed, and forgotten after it."


def threads(cast: Cast) -> str:
    chat = cast.first
    with cast.scene(MemoryMode.THREAD):
        heard = chat.ask(ALLOWANCE_QUESTION)
        in_thread = all(message.get("thread_ts") == heard.asked_ts for message in heard.messages)
        require(in_thread, "Slack holds the answer outside the question's thread.")
        require(not _remembers(chat), "A new thread knew the subject of another.")
        require(_remembers(chat, thread_ts=heard.asked_ts), FORGOT)
    return "With thread memory, a subject stayed in its own thread."


def _raise_subject(chat: Chat, **event: Any) -> None:
    if not (heard := chat.ask(ALLOWANCE_QUESTION, **event)).cites(ALLOWANCE):
        raise NotRun(f"The opening question was not answered from its policy. {heard.excerpt}")


def _remembers(chat: Chat, **event: Any) -> bool:
    return chat.ask(FOLLOW_UP, **event).cites(ALLOWANCE)


def _from_midnight(chat: Chat, seconds: int, days: int = 0) -> str:
    """From the coming midnight where the account works. The day is a message's own, so nobody need stay up."""
    zone = chat.account.region.zone
    day = timezone.localdate(timezone=zone) + timedelta(days=1 + days)
    return f"{datetime.combine(day, time.min, zone).timestamp() + seconds:.6f}"


def _now() -> str:
    return f"{timezone.now().timestamp():.6f}"
