import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0002_gap_counts"),
        ("knowledge", "0006_warning_places"),
    ]

    operations = [
        migrations.AddField(
            model_name="gap",
            name="cause",
            field=models.CharField(blank=True, db_default="", max_length=15),
        ),
        migrations.AddField(
            model_name="gapquestion",
            name="cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("no_policy", "Missing policy"),
                    ("other_audience", "Policy is for others"),
                    ("search_miss", "Search miss"),
                    ("unhelpful", "Answer did not help"),
                ],
                db_default="",
                max_length=15,
            ),
        ),
        migrations.AddField(
            model_name="gapquestion",
            name="passage",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="knowledge.passage"
            ),
        ),
        migrations.AlterField(
            model_name="gapquestion",
            name="state",
            field=models.CharField(
                choices=[
                    ("open", "Needs an answer"),
                    ("answered", "Answered now"),
                    ("dismissed", "Dismissed"),
                    ("fragment", "Fragment"),
                ],
                default="open",
                max_length=10,
            ),
        ),
    ]
