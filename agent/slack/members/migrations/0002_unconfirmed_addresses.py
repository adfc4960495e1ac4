from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("members", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="slackmember",
            name="is_email_trusted",
            field=models.BooleanField(db_default=True, default=True),
        ),
    ]
