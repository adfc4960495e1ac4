"""What the employee is told about a case."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.utils import timezone

from agent.desk.access import kept_out, name_of, readers
from agent.desk.cover import Rota
from agent.desk.deadlines import calendar_of
from agent.desk.models import Case, Rating, Status
from agent.messages.content import Button, Content, Plain
from hrassistant.directory.language import Language, Phrase

STATUS_ACTION = "case.status"
WITHDRAW_ACTION = "case.withdraw"
RATE_ACTION = "case.rate"

PREVIEW = Phrase("You have a new message.", "你有一条新消息。")
OPENED = Phrase("I've opened case {number} with the People Team.", "已为你创建工单 {number}，交给人事团队处理。")
OPENED_CONFIDENTIAL = Phrase("I've opened confidential case {number}.", "已为你创建保密工单 {number}。")
READERS = Phrase("Who can read it: {names}.", "可以查看的人：{names}。")
NO_READERS = Phrase(
    "No investigator can read it yet, so it will wait until one is appointed.",
    "目前还没有可以查看它的调查员，需要等公司指定后才会有人处理。",
)
NO_STAFF = Phrase(
    "Nobody else on the People Team can read it yet, so it will wait until someone is appointed.",
    "人事团队目前没有其他人可以查看它，需要等公司指定后才会有人处理。",
)
EXPECTED = Phrase("You can expect a reply by {time}.", "预计在 {time} 前回复你。")
LATE = Phrase("A reply was due by {time}. I'm sorry that it is late.", "原定在 {time} 前回复，很抱歉已经超时。")
CLOSED_NOW = Phrase("The office is closed now, and opens again on {time}.", "现在是非工作时间，下次上班时间是 {time}。")
USE_THREAD = Phrase(
    "Replies will come in this message's thread. You can add details or files there.",
    "回复会出现在这条消息的消息列中，你也可以在那里补充说明或文件。",
)
SIGNATURE = Phrase("{name} · Case {number}", "{name} · 工单 {number}")
RESOLVED = Phrase(
    "Case {number} is resolved. If you need anything more, reply in this thread and it will reopen.",
    "工单 {number} 已解决。如果还需要帮助，在此消息列中回复即可重新打开。",
)
REOPENED = Phrase("{name} has reopened case {number}.", "{name} 重新打开了工单 {number}。")
NOW_CONFIDENTIAL = Phrase("Case {number} is now confidential.", "工单 {number} 已转为保密工单。")
FILE_NOT_ADDED = Phrase("“{name}” was not added to your case: {reason}.", "“{name}”未能加入你的工单：{reason}。")
CHECK_STATUS = Phrase("Check status", "查看进度")
WITHDRAW = Phrase("Withdraw", "撤回")
HOW_WAS_IT = Phrase("How did we do? The People Team sees your rating.", "你对这次处理满意吗？人事团队会看到你的评价。")
RATINGS = {
    Rating.GOOD: Phrase("🙂 Good", "🙂 满意"),
    Rating.FAIR: Phrase("😐 Fair", "😐 一般"),
    Rating.POOR: Phrase("🙁 Poor", "🙁 不满意"),
}
RATED = Phrase("Thank you. Your rating of case {number}: {rating}", "谢谢。你对工单 {number} 的评价：{rating}")
SAY_WHAT_IS_WRONG = Phrase(
    "If something is still wrong, write in the case's thread and it will reopen.",
    "如果问题仍未解决，请在工单的消息列中回复，工单会重新打开。",
)
NOT_RATED = Phrase("That rating was not recorded.", "这次评价未被记录。")
_STATES = {
    Status.OPEN: Phrase(
        "Case {number} is open, and nobody has taken it yet.", "工单 {number} 正在排队，还没有人接手。"
    ),
    Status.WAITING: Phrase(
        "Case {number} is waiting for your reply in its thread.", "工单 {number} 正在等你在消息列中回复。"
    ),
    Status.RESOLVED: Phrase("Case {number} is resolved.", "工单 {number} 已解决。"),
    Status.WITHDRAWN: Phrase("Case {number} was withdrawn.", "工单 {number} 已撤回。"),
}
_WITH_OWNER = Phrase("Case {number} is with {owner}.", "工单 {number} 正由 {owner} 处理。")
_TARGET = Phrase("They aim to resolve it by {time}.", "计划在 {time} 前解决。")
_END_OF = Phrase("the end of {day}", "{day}下班")


def receipt(case: Case, buttons: Sequence[Button] = ()) -> Content:
    language = case.language
    lines = [Plain((OPENED_CONFIDENTIAL if case.is_confidential else OPENED)(language, number=case.number), bold=True)]
    if case.is_private or _is_unread(case):
        lines.append(Plain(who_reads(case, language)))
    lines += [Plain(expectation(case, language)), Plain(USE_THREAD(language))]
    status = Button(CHECK_STATUS(language), STATUS_ACTION, str(case.pk))
    withdraw = Button(WITHDRAW(language), WITHDRAW_ACTION, str(case.pk))
    return Content(lines, buttons=[status, withdraw, *buttons], preview=PREVIEW(language))


def rating_buttons(case: Case) -> list[Button]:
    return [Button(label(case.language), RATE_ACTION, f"{case.pk}:{rating.value}") for rating, label in RATINGS.items()]


def filled(text: str, case: Case) -> str:
    """For a saved reply, or one written for many cases."""
    return text.replace("{number}", str(case.number)).replace("{name}", case.asker_name)


def who_reads(case: Case, language: str) -> str:
    if allowed := readers(case):
        return READERS(language, names=list_names(allowed, language))
    return (NO_READERS if case.is_confidential else NO_STAFF)(language)


def _is_unread(case: Case) -> bool:
    """Whether its secrecy, or those kept out of it, leave the case without a reader."""
    return bool(case.is_confidential or kept_out(case)) and not readers(case)


def status_line(case: Case, language: str) -> str:
    holder = Rota.of(case).stand_in(case.owner)
    is_taken = case.status == Status.OPEN and holder is not None
    owner = name_of(holder) if holder else ""
    state = (_WITH_OWNER if is_taken else _STATES[Status(case.status)])(language, number=case.number, owner=owner)
    return sentences(language, state, expectation(case, language))


def expectation(case: Case, language: str) -> str:
    """Empty when the clock is not running, when nobody could keep the promise, and when their time is unknown."""
    if case.due_at is None or _is_unread(case):
        return ""
    calendar, now = calendar_of(case), timezone.now()
    phrase = LATE if case.is_overdue else _TARGET if case.first_reply_at else EXPECTED
    if not calendar.knows_zone:
        return ""
    if not calendar.knows_hours and not case.is_urgent:
        return phrase(language, time=_END_OF(language, day=_local_day(case.due_at, calendar.zone, language)))
    promise = phrase(language, time=local_time(case.due_at, calendar.zone, language))
    opening = calendar.next_opening(now)
    if opening == now or case.is_urgent:
        return promise
    return sentences(language, CLOSED_NOW(language, time=local_time(opening, calendar.zone, language)), promise)


def local_time(moment: datetime, zone: ZoneInfo, language: str) -> str:
    day = _local_day(moment, zone, language)
    return f"{day}{'' if language == Language.ZH else ' at '}{moment.astimezone(zone):%H:%M}"


def _local_day(moment: datetime, zone: ZoneInfo, language: str) -> str:
    local = moment.astimezone(zone)
    if language == Language.ZH:
        return f"{local.month}月{local.day}日（周{'一二三四五六日'[local.weekday()]}）"
    return f"{local:%A} {local.day} {local:%B}"


def list_names(users: Sequence[User], language: str) -> str:
    return ("、" if language == Language.ZH else ", ").join(map(name_of, users))


def sentences(language: str, *parts: str) -> str:
    return ("" if language == Language.ZH else " ").join(filter(None, parts))
