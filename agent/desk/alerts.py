"""Slack alerts to staff. They carry a case number and a link, and never a name, a topic or anything said."""

import uuid
from collections.abc import Iterable
from enum import Enum

from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse

from agent.desk.access import readers
from agent.desk.cover import Rota
from agent.desk.models import Case, Happening
from agent.desk.records import record
from agent.messages.content import Content, Link, Plain
from agent.slack.models import DeliveryStatus, Reply
from agent.slack.outbox import conversation_with, queue_reply
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import StaffProfile

PURPOSE = "case_alert"
OPEN_CASE = Phrase("Open the case", "打开工单")
MANAGE_ROLES = Phrase("Manage staff roles", "管理人员角色")
COVERING = Phrase("Its owner is away, and you are the cover.", "负责人不在岗，由你代理。")
NO_INVESTIGATOR = Phrase(
    "{tenant} needs an investigator: a confidential case is waiting, and nobody may read it.",
    "{tenant} 需要指定调查员：有一个保密工单正在等待，但目前无人有权查看。",
)


class Alert(Enum):
    NEW = Phrase("New case {number} is waiting.", "新工单 {number} 等待处理。")
    ASSIGNED = Phrase("Case {number} has been assigned to you.", "工单 {number} 已分配给你。")
    MESSAGE = Phrase("Case {number} has a new message.", "工单 {number} 有新消息。")
    REOPENED = Phrase("Case {number} has been reopened.", "工单 {number} 已重新打开。")
    WITHDRAWN = Phrase("Case {number} has been withdrawn.", "工单 {number} 已被撤回。")
    OVERDUE = Phrase("Case {number} is overdue.", "工单 {number} 已逾期。")
    UNDELIVERED = Phrase("A reply in case {number} did not fully arrive.", "工单 {number} 有一条回复未能完整送达。")
    DEACTIVATED = Phrase(
        "The account behind case {number} has been deactivated, so Slack no longer reaches them.",
        "工单 {number} 的提交人账号已停用，无法再通过 Slack 联系。",
    )
    REQUEST = Phrase("The request in case {number} needs the People Team.", "工单 {number} 中的申请需要人事团队处理。")
    ERASURE = Phrase("Case {number} is waiting for a decision on erasure.", "工单 {number} 正在等待是否删除的决定。")
    SAYS_FINE = Phrase(
        "The person in urgent case {number} says that they are fine. It stays open until one of you has looked.",
        "紧急工单 {number} 的当事人表示自己没事。在有人查看之前，工单仍保持打开。",
    )
    URGENT = Phrase(
        "🚨 Urgent case {number} needs someone now. This alert repeats until the case is acknowledged.",
        "🚨 紧急工单 {number} 需要立即处理。在有人确认之前，此提醒会重复发送。",
    )


def case_url(case: Case) -> str:
    return settings.PUBLIC_URL + reverse("admin:desk_case_change", args=[case.pk])


def can_be_alerted(case: Case) -> bool:
    return bool(_profiles(readers(case)))


def missed_alerts(case: Case) -> list[str]:
    """The Slack accounts whose latest alert about the case did not arrive."""
    sent = Reply.objects.filter(key__startswith=f"case:{case.pk}:alert:").order_by("pk")
    latest = dict(sent.values_list("conversation__user_id", "status"))
    return [user_id for user_id, status in latest.items() if status == DeliveryStatus.FAILED]


def alert(case: Case, what: Alert, *, backup: bool = False, everyone: bool = False) -> None:
    """Tell the owner, or their cover. When someone who should hear cannot be reached, tell every reader at work."""
    rota = Rota.of(case)
    allowed, holder = rota.readers, rota.stand_in(case.owner)
    wanted = [holder, *([rota.stand_in(case.backup)] if backup else [])]
    missed = missed_alerts(case)
    chosen = [each for each in _profiles(user for user in allowed if user in wanted) if each.member_id not in missed]
    recipients = _profiles(allowed) if everyone else chosen
    if not everyone and len(chosen) < len(wanted):
        at_work = _profiles(rota.present)
        # Better to disturb someone's leave than to tell nobody.
        recipients = at_work if any(each.member_id not in missed for each in at_work) else _profiles(allowed)
    for profile in recipients:
        words = what.value(profile.language, number=case.number)
        if holder and holder != case.owner and holder.pk == profile.user_id:
            words += f"\n{COVERING(profile.language)}"
        _send(case, profile, words, Link(OPEN_CASE(profile.language), case_url(case)), urgent=what is Alert.URGENT)
    if not recipients and not case.events.filter(what=Happening.NOBODY_ALERTED).exists():
        record(case, Happening.NOBODY_ALERTED)
    if not allowed and case.is_confidential:
        _ask_for_investigator(case)


def _ask_for_investigator(case: Case) -> None:
    url = settings.PUBLIC_URL + reverse("admin:auth_user_changelist")
    admins = User.objects.filter(is_superuser=True, is_active=True).exclude(pk__in=case.excluded.all())
    for profile in _profiles(admins):
        words = NO_INVESTIGATOR(profile.language, tenant=case.tenant)
        _send(case, profile, words, Link(MANAGE_ROLES(profile.language), url), urgent=False)


def _profiles(users: Iterable[User]) -> list[StaffProfile]:
    """One for each Slack account, should two logins share it."""
    profiles = StaffProfile.objects.filter(user__in=list(users)).exclude(slack_user_id="")
    return list({profile.member_id: profile for profile in profiles}.values())


def _send(case: Case, profile: StaffProfile, words: str, link: Link, *, urgent: bool) -> None:
    queue_reply(
        conversation_with(case.application, profile.member_id),
        Content([Plain(words), link]),
        employee=None,
        tenant_id=case.tenant_id,
        key=f"case:{case.pk}:alert:{uuid.uuid4().hex}",
        purpose=PURPOSE,
        language=profile.language,
        context={"case": case.pk},
        confidential=case.is_private,
        urgent=urgent,
    )
