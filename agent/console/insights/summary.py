"""The week's figures, sent in Slack to the staff who were chosen for it."""

from urllib.parse import urlencode

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone, translation

from agent.console.insights.figures import Insights, sign_of
from agent.console.insights.models import READERS, Inputs
from agent.console.insights.periods import Almanac, Unit
from agent.desk.workdays import Calendar
from agent.messages.content import Content, Link, Plain
from agent.slack.models import Reply
from agent.slack.outbox import conversation_with, queue_reply
from hrassistant.directory.audit import record_audit
from hrassistant.directory.language import Language, Phrase
from hrassistant.directory.models import StaffProfile, Tenant
from hrassistant.directory.roles import tenants_with_role

SUBJECTS_NAMED = 3

HEADING = Phrase("{tenant}: the week of {first} to {last}", "{tenant}：{first} 至 {last} 周报")
PEOPLE = Phrase("Used by {users} of {could} people", "使用人数：{users} 人，共 {could} 人")
NEARLY_ALL = Phrase("Used by nearly all of {could} people", "共 {could} 人，几乎都使用过")
QUESTIONS = Phrase("Questions: {count}", "提问：{count} 个")
HELPED = Phrase("Confirmed as helpful: {count}", "确认有帮助：{count} 个")
SUBJECTS = Phrase("Most asked about: {names}", "问得最多：{names}")
CASES = Phrase("Cases: {count}", "工单：{count} 个")
REPLY_TIME = Phrase("Mean time to a first reply: {hours} hours", "首次回复平均用时：{hours} 小时")
REQUESTS = Phrase("Requests: {count}", "申请：{count} 个")
COST = Phrase(
    "Model cost, at the prices that you set: {cost} {currency}", "模型费用（按设定的单价）：{cost} {currency}"
)
SAVED = Phrase(
    "Hours saved, an estimate: ({helped} helpful answers × {answer} min + {requests} requests × {request} min) ÷ 60 "
    "= {hours}",
    "节省工时（估算）：（{helped} 个有帮助的回答 × {answer} 分钟 + {requests} 个申请 × {request} 分钟）÷ 60 = {hours}",
)
TOO_FEW = Phrase("Too few people used the assistant for any figure to be shown.", "使用人数太少，没有可以显示的数据。")
LEFT_OUT = Phrase(
    "Confidential matters and groups of fewer than five people are left out, so the true counts can be higher.",
    "保密事项和不足五人的分组均未计入，实际数量可能更高。",
)
OPEN = Phrase("Open Insights", "打开数据洞察")


def send_summaries(tenant: Tenant, almanac: Almanac) -> None:
    """Once to each recipient, in the first working hours after the week. Call in the tenant's scope."""
    week = next((period for period in almanac.periods if period.unit == Unit.WEEK), None)
    chosen = Inputs.objects.filter(tenant=tenant).values("recipients")
    profiles = StaffProfile.objects.filter(user__in=chosen).select_related("user")
    now = timezone.now()
    if week is None or not profiles or Calendar.of_tenant(tenant).next_opening(now) > now:
        return
    for profile in profiles:
        key = f"insights:{tenant.pk}:{week.key}:{profile.user_id}"
        may_read = tenant.pk in tenants_with_role(profile.user, *READERS)
        if may_read and profile.member_id and not Reply.objects.filter(key=key).exists():
            _send(Insights(tenant, almanac, week, None, SUBJECTS_NAMED), profile, key)


@transaction.atomic
def _send(insights: Insights, profile: StaffProfile, key: str) -> None:
    language, tenant, week = profile.language, insights.tenant, insights.period
    with translation.override("zh-hans" if language == Language.ZH else "en"):
        lines = _lines(insights, language) or [TOO_FEW(language)]
    view = urlencode({"tenant": tenant.slug, "period": week.key})
    body: list[Plain | Link] = [
        Plain(HEADING(language, tenant=tenant, first=week.first, last=week.last), bold=True),
        Plain("\n".join(lines)),
        Link(OPEN(language), f"{settings.PUBLIC_URL}{reverse('admin:insights_inputs_changelist')}?{view}"),
    ]
    reply = queue_reply(
        conversation_with(settings.SLACK_DEFAULT_APPLICATION, profile.member_id),
        Content(body, [LEFT_OUT(language)]),
        employee=None,
        tenant_id=tenant.pk,
        key=key,
        purpose="weekly_summary",
        language=language,
    )
    record_audit(None, "insights.summary_queued", tenant, recipient=profile.user_id, week=week.key, reply=reply.pk)


def _lines(insights: Insights, language: str) -> list[str]:
    inputs, cases = insights.inputs, insights.all_cases
    names = Phrase(", ", "、")(language).join(
        f"{row.label} ({_signed(row.count)})" for row in insights.subjects if row.trend
    )
    formula = {
        "helped": insights.helped or 0,
        "answer": inputs.minutes_per_answer,
        "requests": insights.requests or 0,
        "request": inputs.minutes_per_request or 0,
    }
    lines: list[tuple[Phrase, dict[str, object]]] = [
        (PEOPLE, {"users": insights.users, "could": insights.could}),
        (NEARLY_ALL, {"could": insights.could if insights.nearly_all else None}),
        (QUESTIONS, {"count": _signed(insights.questions.count)}),
        (HELPED, {"count": _signed(insights.helped)}),
        (SUBJECTS, {"names": names or None}),
        (CASES, {"count": _signed(cases.count)}),
        (REPLY_TIME, {"hours": cases.reply_hours}),
        (REQUESTS, {"count": _signed(insights.requests)}),
        (COST, {"cost": insights.cost, "currency": inputs.currency}),
        (SAVED, {"hours": insights.hours_saved, **formula}),
    ]
    return [phrase(language, **values).strip() for phrase, values in lines if None not in values.values()]


def _signed(count: int | None) -> str | None:
    return None if count is None else f"{count}{sign_of(count)}"
