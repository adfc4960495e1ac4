from typing import Any

from django.db import migrations

from agent.requests.shipped import add_shipped_types


def add_to_each_tenant(apps: Any, schema_editor: Any) -> None:
    for tenant_id in apps.get_model("directory", "Tenant").objects.values_list("pk", flat=True):
        add_shipped_types(tenant_id, apps)


class Migration(migrations.Migration):
    dependencies = [("requests", "0001_initial")]

    operations = [migrations.RunPython(add_to_each_tenant, migrations.RunPython.noop)]
