import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("slack", "0008_readings_and_restores")]

    operations = [
        migrations.AddField("conversation", "home_opened_at", models.DateTimeField(null=True)),
        migrations.AddField("connection", "is_home_off", models.BooleanField(db_default=False, default=False)),
        migrations.CreateModel(
            name="FormReceipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                ("acknowledgement", models.JSONField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="form_receipts",
                        to="slack.conversation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("conversation", "key"), name="one_receipt_per_submission")
                ],
            },
        ),
    ]
