"""What employees and managers are told about a request."""

from datetime import date
from decimal import Decimal

from agent.desk.wording import sentences
from agent.messages.content import Plain
from agent.requests.models import Kind, Letter, Request, State
from agent.slack.models import DeliveryStatus
from hrassistant.directory.language import Language, Phrase

LINE = Phrase("{label}: {text}", "{label}：{text}")
WORKING_DAYS = Phrase("Working days", "工作日天数")
HEADING = Phrase("{name} (case {number})", "{name}（工单 {number}）")
_WITH_MANAGER = Phrase("It is waiting for {manager}'s approval.", "正在等待 {manager} 审批。")
_WITH_TEAM = Phrase("It is waiting for the People Team.", "正在等待人事团队处理。")
_APPROVED = Phrase("{name} approved it.", "{name} 已批准。")
_DECLINED = Phrase("{name} declined it.", "{name} 未批准。")
_NOT_RECORDED = Phrase("It is not yet recorded in the HR system.", "尚未录入人事系统。")
_RECORDED = Phrase("It is recorded in the HR system.", "已录入人事系统。")
_CANCELLED = Phrase("It is cancelled.", "已取消。")
NOT_CANCELLED = Phrase("The People Team has not cancelled it, so it stands.", "人事团队未予取消，申请仍然有效。")
_BEING_CANCELLED = Phrase(
    "You have asked to cancel it. It stands until the People Team confirms.", "你已申请取消，人事团队确认前仍然有效。"
)
_NO_LETTER = Phrase("The letter has not been issued yet.", "证明尚未开具。")
_LETTER_ARRIVED = Phrase("The letter is in the case's thread.", "证明已发到该工单的消息列中。")
_LETTER_NOT_ARRIVED = Phrase("The letter is issued, but has not reached you yet.", "证明已开具，但尚未送达。")
_A_MANAGER = Phrase("Your manager", "你的主管")


def number(days: Decimal) -> str:
    return f"{days.normalize():f}"


def day_in_words(day: date, language: str) -> str:
    if language == Language.ZH:
        return f"{day.year}年{day.month}月{day.day}日"
    return f"{day.day} {day:%B %Y}"


def day_with_weekday(day: date, language: str) -> str:
    words = day_in_words(day, language)
    return f"{words}（周{'一二三四五六日'[day.weekday()]}）" if language == Language.ZH else f"{day:%A} {words}"


def title(request: Request, language: str) -> str:
    """With its dates, for leave. Nothing that the employee typed."""
    if not (request.first_day and request.last_day):
        return request.name(language)
    days = dict.fromkeys(day_in_words(day, language) for day in (request.first_day, request.last_day))
    return f"{request.name(language)} · {' – '.join(days)}"


def heading(request: Request, language: str) -> str:
    return HEADING(language, name=title(request, language), number=request.case.number)


def particulars(request: Request, language: str) -> list[tuple[str, str]]:
    pairs = [(answer.label(language), answer.text(language)) for answer in request.answers]
    return pairs if request.days is None else [*pairs, (WORKING_DAYS(language), number(request.days))]


def summary(request: Request, language: str) -> str:
    return "\n".join(LINE(language, label=label, text=text) for label, text in particulars(request, language))


def described(request: Request, language: str) -> list[Plain]:
    return [Plain(heading(request, language), bold=True), Plain(progress(request, language))]


def progress(request: Request, language: str) -> str:
    manager = request.approver.name if request.approver else _A_MANAGER(language)
    if request.state == State.SUBMITTED:
        return _WITH_MANAGER(language, manager=manager) if request.is_with_manager else _WITH_TEAM(language)
    if request.state == State.CANCELLED:
        return _CANCELLED(language)
    if request.state == State.DECLINED:
        return _DECLINED(language, name=request.decided_by or manager)
    further = [_RECORDED if request.recorded_at else _NOT_RECORDED] if request.goes_to_hr_system else []
    if request.kind == Kind.CERTIFICATE:
        further.append(_of_letter(request.letters.exclude(approved_at=None).last()))
    if request.cancellation_asked_at:
        further.append(_BEING_CANCELLED)
    approved = _APPROVED(language, name=request.decided_by or manager)
    return sentences(language, approved, *(phrase(language) for phrase in further))


def _of_letter(letter: Letter | None) -> Phrase:
    if letter is None:
        return _NO_LETTER
    reply = letter.message and letter.message.reply
    return _LETTER_ARRIVED if reply and reply.status == DeliveryStatus.DELIVERED else _LETTER_NOT_ARRIVED
