"""Tenant scope that fails closed: a query or a write outside `tenant_scope` raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.utils.translation import gettext_lazy as _

_active: ContextVar[frozenset[int] | None] = ContextVar("active_tenants", default=None)

M = TypeVar("M", bound="TenantModel")


class TenantNotSet(Exception):
    """Tenant data was queried outside `tenant_scope`."""


class OutsideTenantScope(Exception):
    """A row was written for a tenant that is not in scope."""


@contextmanager
def tenant_scope(*tenant_ids: int | None) -> Iterator[None]:
    """`None` adds no tenant. It suits rows that may belong to none, such as a reply to a stranger."""
    token = _active.set(frozenset(pk for pk in tenant_ids if pk is not None))
    try:
        yield
    finally:
        _active.reset(token)


def active_tenant_ids() -> frozenset[int]:
    tenant_ids = _active.get()
    if tenant_ids is None:
        raise TenantNotSet("Tenant data can only be used inside tenant_scope().")
    return tenant_ids


def has_several_tenants() -> bool:
    """Staff who work in one tenant are not shown it, or asked for it."""
    return len(active_tenant_ids()) != 1


class ActiveTenants(models.Expression):
    """Read as the SQL is built, so a queryset made at import time is scoped when it runs."""

    def __init__(self) -> None:
        super().__init__(output_field=models.BigIntegerField())

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s::bigint[]", (sorted(active_tenant_ids()),)


class _InScope(models.Func):
    template = "%(expressions)s)"
    arg_joiner = " = ANY("
    output_field = models.BooleanField()

    def __init__(self) -> None:
        super().__init__(models.F("tenant_id"), ActiveTenants())


class TenantQuerySet(models.QuerySet[M]):
    def bulk_create(self, objs: Iterable[M], *args: Any, **kwargs: Any) -> list[M]:
        rows = list(objs)
        for row in rows:
            row.check_scope()
        return super().bulk_create(rows, *args, **kwargs)


class TenantManager(models.Manager[M]):
    def get_queryset(self) -> TenantQuerySet[M]:
        rows = TenantQuerySet[M](self.model, using=self._db)
        if self.model._meta.get_field("tenant").null:
            return rows.filter(models.Q(_InScope()) | models.Q(tenant=None))
        return rows.filter(_InScope())


class TenantModel(models.Model):
    tenant = models.ForeignKey("directory.Tenant", models.CASCADE, related_name="+", verbose_name=_("tenant"))

    objects: ClassVar[TenantManager[Self]] = TenantManager()
    # Only for finding out which scope to enter: the identity lookup, and a job that is given a row id.
    unscoped: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.check_scope()
        super().save(*args, **kwargs)

    def check_scope(self) -> None:
        if self.tenant_id not in active_tenant_ids() | {None}:
            raise OutsideTenantScope(f"{type(self).__name__} for tenant {self.tenant_id}")
