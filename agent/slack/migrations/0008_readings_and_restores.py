from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("slack", "0007_quotes_edits_and_screening")]

    operations = [
        migrations.AddField("conversation", "read_back_at", models.DateTimeField(null=True)),
        migrations.AddField("inboxitem", "readings", models.JSONField(db_default={}, default=dict)),
        migrations.AddField("listening", "backed_up_at", models.DateTimeField(null=True)),
        migrations.AddField("listening", "restored_at", models.DateTimeField(null=True)),
    ]
