"""Who may read a case. `cases_for` and `readers` state one rule, from either end."""

from collections.abc import Iterable

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Trim, Upper

from agent.desk.models import Case
from hrassistant.directory.models import Role, StaffProfile, StaffRole
from hrassistant.directory.roles import tenants_with_role


def cases_for(user: User | AnonymousUser) -> QuerySet[Case]:
    """The People Team has the ordinary cases, investigators the confidential ones, and both the urgent ones."""
    if not isinstance(user, User):
        return Case.objects.none()
    ordinary = Q(tenant_id__in=tenants_with_role(user, Role.PEOPLE_TEAM), is_confidential=False)
    grave = Q(tenant_id__in=tenants_with_role(user, Role.INVESTIGATOR)) & (Q(is_confidential=True) | Q(is_urgent=True))
    cases = Case.objects.filter(ordinary | grave).exclude(excluded=user).exclude(filers=user)
    typed = StaffProfile.objects.filter(user=user).values_list("slack_user_id", flat=True).first()
    if member := (typed or "").strip().upper():
        return cases.exclude(slack_user_id=member).exclude(Q(employee__slack_user_id=member) & ~is_private_case())
    return cases


def other_cases(case: Case, reader: User) -> QuerySet[Case]:
    """The same employee's, the newest first. A private case goes by its Slack account, whatever the roster says."""
    theirs = Q(slack_user_id=case.slack_user_id)
    if case.employee_id and not case.is_private:
        theirs = (theirs & is_private_case()) | (Q(employee_id=case.employee_id) & ~is_private_case())
    return cases_for(reader).filter(theirs).exclude(pk=case.pk).order_by("-opened_at", "-pk")


def is_private_case() -> Q:
    """`Case.is_private`, as a filter."""
    shut_out = Case.excluded.through.objects.filter(case_id=OuterRef("pk"))
    return Q(is_confidential=True) | Q(is_urgent=True) | Q(Exists(shut_out))


def has_owner_who_reads() -> Q:
    roles = StaffRole.objects.filter(user=OuterRef("owner"), tenant=OuterRef("tenant"))
    on_the_team = Q(Exists(roles.filter(role=Role.PEOPLE_TEAM))) | Q(owner__is_superuser=True)
    investigates = Q(Exists(roles.filter(role=Role.INVESTIGATOR))) & (Q(is_confidential=True) | Q(is_urgent=True))
    return Q(owner__is_active=True, owner__is_staff=True) & ((on_the_team & Q(is_confidential=False)) | investigates)


def readers(case: Case) -> list[User]:
    return would_read(case.tenant_id, kept_out(case), confidential=case.is_confidential, urgent=case.is_urgent)


def kept_out(case: Case) -> list[User]:
    """Those shut out by name, and whoever filed the case: the notes on it are not for them."""
    # Were a private case to go by the roster, an investigator's account put on the reporter's row would shut them out.
    on_roster = case.employee.slack_user_id if case.employee and not case.is_private else ""
    return [*case.excluded.all(), *case.filers.all(), *logins_of(case.slack_user_id, on_roster)]


def logins_of(*slack_user_ids: str) -> list[User]:
    staff = User.objects.alias(member=Upper(Trim("staff_profile__slack_user_id")))
    return list(staff.filter(member__in=list(filter(None, slack_user_ids))))


def would_read(tenant_id: int, excluded: Iterable[User], *, confidential: bool, urgent: bool = False) -> list[User]:
    roles = [Role.INVESTIGATOR] if confidential else [Role.PEOPLE_TEAM, *([Role.INVESTIGATOR] if urgent else [])]
    allowed = Q(pk__in=StaffRole.objects.filter(tenant_id=tenant_id, role__in=roles).values("user_id"))
    if not confidential:
        allowed |= Q(is_superuser=True)
    staff = User.objects.filter(allowed, is_active=True, is_staff=True).exclude(pk__in=[user.pk for user in excluded])
    return list(staff.select_related("staff_profile").order_by("pk"))


def name_of(user: User) -> str:
    return user.get_full_name() or user.get_username()
