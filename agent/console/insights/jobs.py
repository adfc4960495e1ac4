from agent.console.insights.counting import count_reports
from agent.console.insights.periods import Almanac
from agent.console.insights.summary import send_summaries
from hrassistant.directory.models import Tenant
from hrassistant.directory.scope import tenant_scope


def update_insights(_: int) -> None:
    """Periodic. A week's summary follows its count, by the same calendar."""
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant.pk):
            almanac = Almanac.of(tenant)
            count_reports(tenant, almanac)
            send_summaries(tenant, almanac)
