"""The fictional company: loading it, listing its people, and removing every trace of it."""

import hashlib
import tomllib
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any, TypedDict

from django.conf import settings
from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import transaction

from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import (
    AuditEntry,
    Employee,
    Installation,
    Region,
    Role,
    StaffProfile,
    StaffRole,
    Tenant,
)
from hrassistant.directory.scope import tenant_scope
from hrassistant.home import ensure_secret, home_dir, typeable_password

COMPANY = Path(__file__).parent / "demo_company"
ADMIN_LOGIN = "demo-admin"
ROLE_LOGINS = {f"demo-{role.value.replace('_', '-')}": role for role in Role}
# The admin has every role but this one, as a superuser does.
LOGINS = {ADMIN_LOGIN: set(Role) - {Role.INVESTIGATOR}} | {name: {role} for name, role in ROLE_LOGINS.items()}
# Employees see the names of those who read and answer their cases.
STAFF_NAMES = {
    "demo-people-team": {"first_name": "Grace", "last_name": "Xu"},
    "demo-investigator": {"first_name": "Morgan", "last_name": "Okafor"},
}
ALERTS_GO_TO = "UDEMOGRACE"
SLACK_IDS = {"demo-people-team": ALERTS_GO_TO, "demo-investigator": "UDEMOMORGAN"}
MOST_OTHER_PEOPLE = 200


class DemoError(Exception):
    """The demo cannot be loaded. The message gives the cause and the remedy."""


class Person(TypedDict):
    slack_user_id: str
    name: str
    tenant: str
    region: str
    note: str
    suggestions: list[str]


@cache
def _company() -> dict[str, Any]:
    return tomllib.loads((COMPANY / "company.toml").read_text(encoding="utf-8"))


def load_demo() -> None:
    """Safe to repeat."""
    if not settings.SANDBOX:
        raise DemoError("The demo company is never loaded beside a real Slack workspace: unset SLACK_BOT_TOKEN.")
    _refuse_taken_names()
    _dismissal().unlink(missing_ok=True)
    with transaction.atomic():
        tenants = [_ensure_tenant(slug, **details) for slug, details in _company()["tenants"].items()]
        _ensure_logins(tenants)
    _import_files(tenants)
    _run("load_demo_history")
    _run("load_demo_cases")
    _run("load_demo_announcements")


def _import_files(tenants: list[Tenant]) -> None:
    """Once for each edition of the files, so that a restart does not undo what someone has changed in the admin."""
    files = sorted(path for path in COMPANY.rglob("*") if path.is_file())
    edition = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
    imported = AuditEntry.unscoped.filter(tenant__in=tenants, action="demo.imported", details__edition=edition)
    if imported.values("tenant").distinct().order_by().count() == len(tenants):
        return
    _run("import_employees", str(COMPANY / "employees.csv"))
    for tenant in tenants:
        _run("import_knowledge", str(COMPANY / tenant.slug), "--tenant", tenant.slug, "--publish")
        with tenant_scope(tenant.pk):
            record_audit(None, "demo.imported", tenant, edition=edition)


def remove_demo() -> None:
    """Record that real Slack is in use, and delete the demo's tenants, with their rows and files, and its logins."""
    Installation.mark_connected()
    _delete_demo()


def dismiss_demo() -> None:
    """Delete the demo before Slack is connected. The sandbox stays, and `up` no longer loads the demo."""
    _delete_demo()
    home_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    _dismissal().touch()


def is_demo_dismissed() -> bool:
    return _dismissal().exists() and not Tenant.objects.filter(is_demo=True).exists()


def _dismissal() -> Path:
    return home_dir() / "demo-removed"


def _delete_demo() -> None:
    tenant_ids = list(Tenant.objects.filter(is_demo=True).values_list("pk", flat=True))
    logins = User.objects.filter(staff_profile__is_demo=True)
    if tenant_ids or logins.exists():
        with transaction.atomic(), tenant_scope(*tenant_ids):
            Tenant.objects.filter(pk__in=tenant_ids).delete()
            logins.delete()


def sandbox_people() -> list[Person]:
    """The demo's people, then others, so that a company can try its own policies before it connects Slack."""
    tenants = Tenant.objects.filter(is_demo=True) if Installation.ever_connected() else Tenant.objects.all()
    cast = _company()["people"]
    with tenant_scope(*tenants.values_list("pk", flat=True)):
        active = Employee.objects.filter(is_active=True).exclude(slack_user_id="").select_related("tenant", "region")
        demo = {row.slack_user_id: row for row in active.filter(tenant__is_demo=True, slack_user_id__in=cast)}
        rest = active.exclude(slack_user_id__in=demo).order_by("-tenant__is_demo", "name", "pk")
        others = list(rest[:MOST_OTHER_PEOPLE])
    people = [_person(demo[user_id], **script) for user_id, script in cast.items() if user_id in demo]
    return people + [_person(employee, note="", suggestions=[]) for employee in others]


def _person(employee: Employee, note: str, suggestions: list[str]) -> Person:
    return Person(
        slack_user_id=employee.slack_user_id,
        name=employee.name,
        tenant=employee.tenant.slug,
        region=employee.region.path,
        note=note,
        suggestions=suggestions,
    )


def _refuse_taken_names() -> None:
    # Taking over a real tenant or login would have it deleted with the demo.
    if tenant := Tenant.objects.filter(slug__in=_company()["tenants"], is_demo=False).first():
        raise DemoError(f"The tenant {tenant.slug} is not the demo's, which needs that name: rename it.")
    if user := User.objects.filter(username__in=LOGINS).exclude(staff_profile__is_demo=True).first():
        raise DemoError(f"The login {user.username} is not the demo's, which needs that name: rename it.")


def _ensure_tenant(slug: str, regions: dict[str, dict[str, str]], **details: str) -> Tenant:
    tenant, _ = Tenant.objects.get_or_create(slug=slug, defaults={**details, "is_demo": True})
    with tenant_scope(tenant.pk):
        for path, region in regions.items():
            Region.objects.get_or_create(tenant=tenant, path=path, defaults=region)
    return tenant


def _ensure_logins(tenants: list[Tenant]) -> None:
    password = _password_hash()
    may_run_everything = not Installation.ever_connected()
    for username, roles in LOGINS.items():
        access = {"is_active": True, "is_staff": True, "is_superuser": username == ADMIN_LOGIN and may_run_everything}
        details = {"password": password, **access, **STAFF_NAMES.get(username, {})}
        user, _ = User.objects.update_or_create(username=username, defaults=details)
        own_id = {"slack_user_id": SLACK_IDS.get(username, "")}
        StaffProfile.objects.get_or_create(user=user, defaults={"is_demo": True, **own_id})
        # An earlier demo gave the investigator the People Team member's id.
        StaffProfile.objects.filter(user=user, slack_user_id=ALERTS_GO_TO).update(**own_id)
        grants = [StaffRole(user=user, tenant=tenant, role=role) for tenant in tenants for role in roles]
        StaffRole.objects.bulk_create(grants, ignore_conflicts=True)


def _password_hash() -> str:
    """One hash for all logins. Hashing is slow, and a new hash would sign everyone out at each start."""
    password = ensure_secret("demo-password", typeable_password)
    current = User.objects.filter(username=ADMIN_LOGIN).values_list("password", flat=True).first()
    return current if current and check_password(password, current) else make_password(password)


def _run(command: str, *arguments: str) -> None:
    problems = StringIO()
    try:
        call_command(command, *arguments, stdout=StringIO(), stderr=problems)
    except CommandError as error:
        raise DemoError(f"The demo company could not be loaded. {error}\n{problems.getvalue()}".strip()) from error
