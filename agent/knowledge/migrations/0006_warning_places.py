from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0005_timelines")]

    operations = [
        migrations.AddField(
            model_name="version", name="warning_places", field=models.JSONField(blank=True, default=list)
        ),
    ]
