from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("slack", "0005_arrivals"),
    ]

    operations = [
        migrations.AddField(
            model_name="inboxitem",
            name="via",
            field=models.CharField(
                choices=[("slack", "Slack"), ("claim", "Claim"), ("history", "History")],
                db_default="slack",
                max_length=7,
            ),
        ),
    ]
