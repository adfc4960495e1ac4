import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    # The second copies each tenant's domains into its first version of the settings.
    dependencies = [("directory", "0001_initial"), ("preferences", "0001_initial")]

    operations = [
        migrations.RemoveField(model_name="tenant", name="allowed_domains"),
        migrations.AlterField(
            model_name="auditentry",
            name="at",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now, verbose_name="time"),
        ),
    ]
