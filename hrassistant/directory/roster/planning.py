"""What a roster would change. Planning writes nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.text import slugify
from django.utils.translation import gettext as _

from hrassistant.directory.employees import warnings_about
from hrassistant.directory.models import Employee, Region, Tenant, region_lineage
from hrassistant.directory.regions import hours_warning, new_region
from hrassistant.directory.roster.reading import Entry, Place, Roster, RowError


@dataclass(frozen=True)
class Options:
    create_missing: bool = False
    default_tenant: str = ""  # For a file that has no tenant column.
    tenant_ids: frozenset[int] | None = None  # The tenants that may be changed. `None` allows all, and new ones.


@dataclass(frozen=True)
class Record:
    """An employee as the roster sees one."""

    name: str
    email: str
    slack_user_id: str
    tenant: str
    region: str
    groups: tuple[str, ...]
    is_active: bool


@dataclass(frozen=True)
class Change:
    place: Place
    after: Record
    before: Record | None = None
    employee_id: int | None = None

    @property
    def differences(self) -> dict[str, tuple[object, object]]:
        before = vars(self.before) if self.before else {}
        return {name: (old, getattr(self.after, name)) for name, old in before.items() if old != vars(self.after)[name]}

    def describe(self) -> str:
        if self.before is None:
            record = self.after
            state = "" if record.is_active else _("inactive")
            parts = [record.email, record.slack_user_id, f"{record.tenant}: {record.region}", *record.groups, state]
            return ", ".join(filter(None, parts))
        labels = {each.name: each.verbose_name for each in Employee._meta.fields}
        return "; ".join(
            f"{labels[name]}: {_shown(old)} → {_shown(new)}" for name, (old, new) in self.differences.items()
        )


@dataclass
class Plan:
    added: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    unchanged: int = 0
    not_in_file: int = 0
    new_tenants: dict[str, str] = field(default_factory=dict)  # Short name to name.
    new_regions: list[tuple[str, str]] = field(default_factory=list)
    errors: list[RowError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """Equal for two plans that would do the same."""
        return hashlib.sha256(repr((self.added, self.changed, self.new_tenants, self.new_regions)).encode()).hexdigest()

    def warnings_for(self, actor: User | None) -> list[str]:
        changes = {change.employee_id: change.differences for change in self.changed if change.employee_id}
        tenants = {tenant.slug: tenant for tenant in Tenant.objects.all()}
        regions = [new_region(tenants.get(slug) or Tenant(slug=slug), path) for slug, path in self.new_regions]
        return [*warnings_about(changes, actor=actor), *filter(None, map(hours_warning, regions))]


def plan_roster(roster: Roster, options: Options) -> Plan:
    plan = Plan(errors=list(roster.errors), notes=list(roster.notes))
    places, people = _Places(options, plan), _People()
    for entry in roster.entries:
        try:
            tenant = places.tenant(entry.tenant or options.default_tenant)
            change = people.change_for(replace(entry, tenant=tenant, region=places.region(tenant, entry.region)))
            if change and change.before and change.before.tenant not in places.regions:
                raise ValidationError(_("This person belongs to a tenant that you do not manage."))
        except ValidationError as error:
            plan.errors.append(RowError(entry.place, error.messages[0]))
            continue
        if change is None:
            plan.notes.append(_("%(place)s repeats an earlier row.") % {"place": entry.place})
        elif change.before == change.after:
            plan.unchanged += 1
        else:
            (plan.changed if change.before else plan.added).append(change)
    plan.not_in_file = people.count_unmentioned()
    plan.errors.sort(key=lambda error: (error.place.sheet, error.place.row))
    return plan


class _Places:
    """Finds a row's tenant and region among those that may be changed, and notes the ones to create."""

    def __init__(self, options: Options, plan: Plan) -> None:
        self._options = options
        self._plan = plan
        allowed = options.tenant_ids
        tenants = Tenant.objects.all() if allowed is None else Tenant.objects.filter(pk__in=allowed)
        self._slugs = _unambiguous({tenant.slug: tenant.name for tenant in tenants})
        self.regions: dict[str, dict[str, str]] = {tenant.slug: {} for tenant in tenants}
        for slug, path, name in Region.unscoped.filter(tenant__in=tenants).values_list("tenant__slug", "path", "name"):
            self.regions[slug][path] = name
        self._paths = {slug: _unambiguous(regions) for slug, regions in self.regions.items()}

    def tenant(self, name: str) -> str:
        if not name:
            raise ValidationError(_("The file has no tenant column. Add one, or choose the tenant."))
        if known := self._slugs.get(name.lower()):
            return known
        slug = slugify(name, allow_unicode=True)
        if slug not in self.regions:
            if not self._options.create_missing or self._options.tenant_ids is not None:
                message = _("There is no tenant “%(name)s” that you manage. Known: %(known)s.")
                raise ValidationError(message, params={"name": name[:80], "known": _listed(self.regions)})
            if not 0 < len(slug) <= 50 or len(name) > 200:
                raise ValidationError(_("A new tenant's name needs 1 to 50 letters or digits."))
            self._plan.new_tenants[slug] = name
            self.regions[slug], self._paths[slug] = {}, {}
        self._slugs[name.lower()] = slug
        return slug

    def region(self, tenant: str, path: str) -> str:
        if known := self._paths[tenant].get(path):
            return known
        existing = self.regions[tenant]
        details = {"path": path[:80], "tenant": tenant, "known": _listed(existing)}
        if similar := [other for other in existing if other.endswith(f"/{path}")]:
            message = _("There is no region “%(path)s”. Write its whole path, such as %(similar)s.")
            raise ValidationError(message, params=details | {"similar": similar[0]})
        if not self._options.create_missing and not any(path in region_lineage(other) for other in existing):
            message = _("%(tenant)s has no region “%(path)s”. Correct it, or allow new regions. Known: %(known)s.")
            raise ValidationError(message, params=details)
        Region._meta.get_field("path").run_validators(path)
        self._plan.new_regions.append((tenant, path))
        self._paths[tenant][path] = path
        return path


class _People:
    """Matches rows to employees. An id or an address belongs to one person in the whole installation."""

    def __init__(self) -> None:
        fields = ["pk", "name", "email", "slack_user_id", "tenant__slug", "region__path", "groups", "is_active"]
        self._records = {
            pk: Record(name, email, slack_user_id, tenant, region, tuple(sorted(groups)), is_active)
            for pk, name, email, slack_user_id, tenant, region, groups, is_active in Employee.unscoped.values_list(
                *fields
            )
        }
        self._ids = {key: pk for pk, record in self._records.items() for key in _keys(record)}
        self._seen: dict[str | int, Entry] = {}

    def change_for(self, entry: Entry) -> Change | None:
        """`None` for a row that repeats an earlier one exactly."""
        matches = {self._ids[key] for key in _keys(entry) if key in self._ids}
        if len(matches) > 1:
            raise ValidationError(_("The Slack member ID belongs to one employee and the email address to another."))
        keys: list[str | int] = [*_keys(entry), *matches]
        if earlier := next((self._seen[key] for key in keys if key in self._seen), None):
            if earlier == entry:
                return None
            message = _("This person is also in the file with other details (%(place)s).")
            raise ValidationError(message, params={"place": earlier.place})
        self._seen.update(dict.fromkeys(keys, entry))
        pk = min(matches, default=None)
        before = None if pk is None else self._records[pk]
        return Change(entry.place, _merged(entry, before or Record("", "", "", "", "", (), True)), before, pk)

    def count_unmentioned(self) -> int:
        tenants = {entry.tenant for entry in self._seen.values()}
        return sum(
            each.is_active and each.tenant in tenants and pk not in self._seen for pk, each in self._records.items()
        )


def _merged(entry: Entry, known: Record) -> Record:
    return Record(
        name=entry.name,
        email=known.email if entry.email in {"", known.email.lower()} else entry.email,
        slack_user_id=entry.slack_user_id or known.slack_user_id,
        tenant=entry.tenant,
        region=entry.region,
        groups=known.groups if entry.groups is None else entry.groups,
        is_active=known.is_active if entry.is_active is None else entry.is_active,
    )


def _keys(person: Entry | Record) -> list[str]:
    return [key for key in (person.slack_user_id, person.email.lower()) if key]


def _unambiguous(names: dict[str, str]) -> dict[str, str]:
    """Each key by itself in lower case, and by its display name where no other shares that."""
    uses = Counter(name.lower() for name in names.values())
    by_name = {name.lower(): key for key, name in names.items() if name and uses[name.lower()] == 1}
    return by_name | {key.lower(): key for key in names}


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)[:20]) or _("none")


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return (", ".join(value) if isinstance(value, tuple) else str(value)) or _("none")
