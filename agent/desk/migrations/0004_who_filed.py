from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def note_who_filed(apps: Any, _editor: Any) -> None:
    """The roster as it stands is the best record there is of it."""
    cases, offers = (apps.get_model("desk", name)._base_manager.exclude(employee=None) for name in ("Case", "Offer"))
    employee = apps.get_model("directory", "Employee")._base_manager.filter(pk=OuterRef("employee_id"))
    cases.update(
        filed_name=Subquery(employee.values("name")),
        filed_email=Subquery(employee.values("email")),
        filed_region=Subquery(employee.values("region")),
    )
    offers.update(slack_user_id=Subquery(employee.values("slack_user_id")))
    for profile in apps.get_model("directory", "StaffProfile").objects.exclude(slack_user_id=""):
        for case in cases.filter(slack_user_id=profile.slack_user_id.strip().upper()):
            case.filers.add(profile.user_id)


class Migration(migrations.Migration):
    dependencies = [("desk", "0003_confidence")]

    operations = [migrations.RunPython(note_who_filed, migrations.RunPython.noop)]
