from django import template

from hrassistant.directory.models import Tenant
from hrassistant.directory.scope import has_several_tenants

register = template.Library()


@register.filter
def needs_naming(tenant: Tenant | None) -> bool:
    return tenant is not None and has_several_tenants()
