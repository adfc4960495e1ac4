"""What staff must have entered before a pilot, and what they should know while one runs."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse

from agent.console.doctor.findings import Caution, Finding, Works
from agent.console.readiness import counted_tenants, readiness_of, unchecked_thread_memory
from agent.slack.cutover.status import cutover_warnings
from agent.slack.members.listing import current_listing


def check_tenants() -> Iterator[Finding]:
    tenants = list(counted_tenants())
    if not User.objects.filter(is_superuser=True, is_active=True).exists():
        yield Caution("There is no administrator's account.", "Run `hrassistant createsuperuser`.")
    if not tenants:
        yield Caution("There is no tenant yet.", "Run `hrassistant import_employees FILE --create-missing`.")
    for tenant in tenants:
        gaps = readiness_of(tenant).gaps
        for gap in gaps:
            yield Caution(f"{tenant.slug}: {gap.fact}", f"{gap.remedy} {settings.PUBLIC_URL}{gap.link}")
        if not gaps:
            yield Works(f"{tenant.slug} has all that the first-run checklist asks for.")
    for warning in cutover_warnings([tenant.pk for tenant in tenants]):
        yield Caution(warning, f"See {settings.PUBLIC_URL}{reverse('admin:cutover_stagerule_changelist')}")
    for warning in unchecked_thread_memory(tenants):
        yield Caution(warning, "Run `hrassistant acceptance`, or switch it off under Thread memory in the admin.")
    if code := current_listing().failure_code:
        remedy = "Check that the Slack app has the scope users:read. It is tried again every five minutes."
        yield Caution(f"Slack's member list could not be read ({code}), so the roster is not reconciled.", remedy)
