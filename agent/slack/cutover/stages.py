"""Which stage each employee is in, and the actions that change it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from agent.slack.cutover.models import StageRule
from agent.slack.models.inbox import CutoverStage
from hrassistant.directory.audit import record_audit
from hrassistant.directory.lookup import NotInDirectory, find_region
from hrassistant.directory.models import Employee, Tenant
from hrassistant.directory.scope import tenant_scope

# The precedence: the employee, their groups (the most cautious first), the nearest region, the tenant.
# It is SQL so that intake, which runs it for every message, and the admin's lists cannot disagree.
_DECIDING_RULE = """
    FROM cutover_stagerule rule JOIN directory_region home ON home.id = directory_employee.region_id
    WHERE rule.tenant_id = directory_employee.tenant_id
      AND (rule.employee_id IS NULL OR rule.employee_id = directory_employee.id)
      AND (rule."group" = '' OR rule."group" = ANY(directory_employee.groups))
      AND (rule.region = '' OR starts_with(home.path || '/', rule.region || '/'))
    ORDER BY rule.employee_id IS NULL, rule."group" = '', length(rule.region) DESC,
             rule.stage <> 'legacy', rule.stage <> 'shadow', rule.id
    LIMIT 1
"""
_STAGE = f"COALESCE((SELECT rule.stage {_DECIDING_RULE}), 'live')"
_PLACEMENT = f"SELECT {_STAGE}, tenant_id, id FROM directory_employee WHERE slack_user_id = %s AND slack_user_id <> ''"


class BadTarget(ValueError):
    """The rule would name nobody, or more than one thing."""


@dataclass(frozen=True)
class Placement:
    """A Slack member's stage. Someone who is not on the roster has no tenant."""

    stage: CutoverStage
    tenant_id: int | None = None
    employee_id: int | None = None


def placement_of(slack_user_id: str, *, has_old_bot: bool) -> Placement:
    """Someone whom we could only refuse stays with the old bot for as long as there is one."""
    with connection.cursor() as cursor:
        cursor.execute(_PLACEMENT, [slack_user_id])
        row = cursor.fetchone()
    if row is None:
        return Placement(CutoverStage.LEGACY if has_old_bot else CutoverStage.LIVE)
    return Placement(CutoverStage(row[0]), row[1], row[2])


def with_stages(employees: QuerySet[Any]) -> QuerySet[Any]:
    """Adds `stage`, and `rule_id` for the rule that decides it."""
    staged: QuerySet[Any] = employees.annotate(
        stage=RawSQL(_STAGE, []), rule_id=RawSQL(f"SELECT rule.id {_DECIDING_RULE}", [])
    )
    return staged


def headcount(tenant: Tenant) -> dict[CutoverStage, int]:
    """How many active employees are in each stage."""
    with tenant_scope(tenant.pk):
        counts = Counter(with_stages(Employee.objects.filter(is_active=True)).values_list("stage", flat=True))
    return {stage: counts[stage] for stage in CutoverStage}


def target_of(tenant: Tenant, region: str = "", group: str = "", employee: Employee | None = None) -> dict[str, Any]:
    """The fields that identify a rule, as they are stored."""
    if sum(map(bool, (region, group, employee))) > 1:
        raise BadTarget(_("Choose a region, a group or an employee, not several."))
    if employee and employee.tenant_id != tenant.pk:
        raise BadTarget(_("This employee belongs to another tenant."))
    target = {"region": region.strip().strip("/").lower(), "group": group.strip().lower(), "employee": employee}
    if (region and not target["region"]) or (group and not target["group"]):
        raise BadTarget(_("The name of the region or group is empty."))
    return target


def check_target(tenant: Tenant, target: dict[str, Any]) -> None:
    """A misspelt name would move nobody and still look like a success. A rule that exists can always be changed."""
    with tenant_scope(tenant.pk):
        if StageRule.objects.filter(**target).exists():
            return
        if target["group"] and not Employee.objects.filter(groups__contains=[target["group"]]).exists():
            known = {name for groups in Employee.objects.values_list("groups", flat=True) for name in groups}
            facts = {"group": target["group"], "known": ", ".join(sorted(known)) or "-"}
            raise BadTarget(_("Nobody on the roster is in the group '%(group)s' (known: %(known)s).") % facts)
    try:
        find_region(tenant, target["region"])
    except NotInDirectory as error:
        raise BadTarget(str(error)) from None


@transaction.atomic
def set_stage(
    tenant: Tenant,
    stage: CutoverStage | str,
    *,
    actor: User | None,
    region: str = "",
    group: str = "",
    employee: Employee | None = None,
) -> StageRule:
    """Holds from the next message on. A message that has already arrived keeps its owner."""
    stage, target = CutoverStage(stage), target_of(tenant, region, group, employee)
    check_target(tenant, target)
    with tenant_scope(tenant.pk):
        before = StageRule.objects.filter(**target).values_list("stage", flat=True).first()
        rule, _created = StageRule.objects.update_or_create(tenant=tenant, **target, defaults={"stage": stage})
        record_audit(actor, "cutover.stage_set", rule, stage=stage.value, before=before, **_named(rule))
    return rule


@transaction.atomic
def clear_stage(rule: StageRule, *, actor: User | None) -> None:
    with tenant_scope(rule.tenant_id):
        record_audit(actor, "cutover.stage_cleared", rule, before=rule.stage, **_named(rule))
        StageRule.objects.filter(pk=rule.pk).delete()


@transaction.atomic
def move_everyone(tenant: Tenant, stage: CutoverStage | str, *, actor: User | None) -> None:
    """Sets the tenant's stage and removes every narrower rule, which would otherwise win."""
    whole = set_stage(tenant, stage, actor=actor)
    with tenant_scope(tenant.pk):
        for rule in StageRule.objects.exclude(pk=whole.pk):
            clear_stage(rule, actor=actor)


def _named(rule: StageRule) -> dict[str, Any]:
    names = {"region": rule.region, "group": rule.group, "employee": rule.employee_id}
    return {key: value for key, value in names.items() if value}
