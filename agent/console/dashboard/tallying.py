from agent.console.dashboard.charts import DELIVERIES, RESULTS
from agent.slack.delivery import rates
from hrassistant.directory.models import Tenant
from hrassistant.directory.scope import tenant_scope


def tally_figures(_: int) -> None:
    """Periodic. Counting afresh takes in late feedback, retries, erasure and retention alike."""
    for tenant_id in Tenant.objects.values_list("pk", flat=True):
        with tenant_scope(tenant_id):
            RESULTS.tally(tenant_id)
            DELIVERIES.tally(tenant_id)
            rates.TRANSFERS.tally(tenant_id, rates.DAYS)
