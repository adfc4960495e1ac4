"""Making and changing regions. Documents and other rows name a region by its path, and must move with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import Q, Value
from django.db.models.functions import Concat, Substr
from django.utils.translation import gettext as _

from hrassistant.directory.models import Region, Tenant, region_lineage
from hrassistant.directory.scope import TenantModel
from hrassistant.directory.time_zones import is_kept_in, zone_for, zones_of

LONGEST_PATH = 200


@dataclass(frozen=True)
class PathField:
    """A field named `region_path`, or one in its model's `REGION_PATHS`. `a__b` is a key in the JSON field `a`."""

    model: type[TenantModel]
    name: str

    def at(self, tenant_id: int, path: str, *, and_below: bool = True) -> models.QuerySet[Any]:
        where = Q(**{self.name: path}) | (Q(**{f"{self.name}__startswith": f"{path}/"}) if and_below else Q())
        return self.model.unscoped.filter(where, tenant_id=tenant_id)

    def rename(self, tenant_id: int, old: str, new: str) -> None:
        column, _separator, key = self.name.partition("__")
        rows = self.at(tenant_id, old)
        if not key:
            rows.update(**{column: Concat(Value(new), Substr(column, len(old) + 1))})
            return
        for pk, value in rows.values_list("pk", column):
            rows.filter(pk=pk).update(**{column: value | {key: new + value[key][len(old) :]}})

    @property
    def is_unique(self) -> bool:
        return any(self.name in getattr(each, "fields", ()) for each in self.model._meta.constraints)


PATHS = PathField(Region, "path")


def path_fields() -> Iterator[PathField]:
    for model in apps.get_models():
        if issubclass(model, TenantModel) and not model._meta.proxy:
            usual = [field.name for field in model._meta.fields if field.name == "region_path"]
            yield from (PathField(model, name) for name in [*usual, *getattr(model, "REGION_PATHS", ())])


def check_change(before: Region, tenant: Tenant, path: str) -> None:
    """Raises ValidationError, by field, for a change that would leave something behind or mix two regions."""
    if tenant.pk != before.tenant_id:
        if _is_in_use(before):
            words = _("This region is in use, so it cannot move to another tenant. Add a region there instead.")
            raise ValidationError({"tenant": words})
    elif path != before.path and (problem := _why_not_renamed(before, path)):
        raise ValidationError({"path": problem})


@transaction.atomic
def save_region(region: Region) -> None:
    """Whoever saves a region has seen its hours, so they count as set."""
    if before := Region.unscoped.select_for_update().filter(pk=region.pk).first():
        check_change(before, region.tenant, region.path)
        if before.tenant_id == region.tenant_id and before.path != region.path:
            for field in [PATHS, *path_fields()]:
                field.rename(region.tenant_id, before.path, region.path)
            # The first step of the path chose the holidays and the emergency numbers.
            if zones_of(before.country) and not zones_of(region.country):
                region.holiday_country = before.country
    region.has_set_hours = True
    region.save()


def new_region(tenant: Tenant, path: str) -> Region:
    """Unsaved, with the hours of the nearest region above, and its country's time zone where there is only one."""
    region = Region(tenant=tenant, path=path, has_set_hours=False)
    if above := next((each for each in region.above() if each.has_set_hours), None):
        region.work_starts, region.work_ends, region.has_set_hours = above.work_starts, above.work_ends, True
    inherited, derived = region.inherited("time_zone"), zone_for(region.country, path.rpartition("/")[2])
    is_inherited_by_choice = any(each.time_zone for each in region.above())
    if derived and derived != inherited and (not is_inherited_by_choice or is_kept_in(inherited, region.country)):
        region.time_zone = derived
    return region


def hours_warning(region: Region) -> str:
    """What employees here cannot be told, and why. Empty when all is set."""
    details = {"path": region.path, "zone": region.inherited("time_zone")}
    if not region.has_known_zone:
        words = _(
            "The region %(path)s has no time zone yet. Its deadlines are counted in %(zone)s, and its employees are "
            "not told when to expect a reply. Set it under Regions."
        )
    elif not region.has_set_hours:
        words = _(
            "The region %(path)s is taken to be in %(zone)s, and nobody has set its working hours. Its employees are "
            "told only the day on which to expect a reply. Check and save it under Regions."
        )
    else:
        return ""
    return words % details


def _is_in_use(region: Region) -> bool:
    links = [each for each in Region._meta.get_fields(include_hidden=True) if isinstance(each, models.ManyToOneRel)]
    return (
        any(each.related_model._base_manager.filter(**{each.field.name: region}).exists() for each in links)
        or PATHS.at(region.tenant_id, region.path).exclude(pk=region.pk).exists()
        or any(field.at(region.tenant_id, region.path).exists() for field in path_fields())
    )


def _why_not_renamed(region: Region, new: str) -> str:
    tenant_id, old, fields = region.tenant_id, region.path, [PATHS, *path_fields()]
    # Rows that name a path with no region are let be, so that a region can be given back to them.
    clashing = (each for each in fields if each.is_unique and each.at(tenant_id, old).exists())
    if any(each.at(tenant_id, new).exists() for each in clashing):
        return _("%(path)s is in use already, and two regions cannot be merged by renaming one.") % {"path": new}
    if max(map(len, PATHS.at(tenant_id, old).values_list("path", flat=True))) - len(old) + len(new) > LONGEST_PATH:
        return _("The path of a region below this one would be too long.")
    left = [path for path in region_lineage(old)[1:] if path not in region_lineage(new)]
    missed = [path for path in left if any(each.at(tenant_id, path, and_below=False).exists() for each in fields)]
    if missed and _is_in_use(region):
        return _(
            "This would take the region out of %(above)s, and its employees would lose what is set there. "
            "Rename %(above)s itself, or add a new region and move the employees to it."
        ) % {"above": missed[0]}
    return ""
