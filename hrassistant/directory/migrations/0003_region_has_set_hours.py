from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("directory", "0002_domains_move_to_settings")]

    operations = [
        migrations.AddField(
            model_name="region",
            name="has_set_hours",
            field=models.BooleanField(db_default=True, default=True, editable=False),
        )
    ]
