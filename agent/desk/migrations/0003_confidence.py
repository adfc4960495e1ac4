import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("desk", "0002_graded_care"),
        ("directory", "0002_domains_move_to_settings"),
        ("slack", "0007_quotes_edits_and_screening"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="filed_email",
            field=models.EmailField(blank=True, db_default="", max_length=254),
        ),
        migrations.AddField(
            model_name="case",
            name="filed_name",
            field=models.CharField(blank=True, db_default="", max_length=200),
        ),
        migrations.AddField(
            model_name="case",
            name="filed_region",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="directory.region"
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="filers",
            field=models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="case",
            name="rejected_account",
            field=models.CharField(max_length=32, null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="trusted",
            field=models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="casemessage",
            name="ran_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="casemessage",
            name="reminded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="casemessage",
            name="then",
            field=models.CharField(
                blank=True,
                choices=[
                    ("open", "Needs a reply"),
                    ("waiting", "Waiting for the employee"),
                    ("resolved", "Resolved"),
                    ("withdrawn", "Withdrawn"),
                ],
                db_default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="casemessage",
            name="time_spent",
            field=models.DurationField(null=True),
        ),
        migrations.AddField(
            model_name="casemessage",
            name="written_for",
            field=models.CharField(blank=True, db_default="", max_length=32),
        ),
        migrations.AddField(
            model_name="offer",
            name="slack_user_id",
            field=models.CharField(blank=True, db_default="", db_index=True, max_length=32),
        ),
        migrations.AlterField(
            model_name="event",
            name="what",
            field=models.CharField(
                choices=[
                    ("opened", "Opened"),
                    ("assigned", "Assigned"),
                    ("unassigned", "Put back in the queue"),
                    ("acknowledged", "Acknowledged"),
                    ("resolved", "Resolved"),
                    ("reopened", "Reopened"),
                    ("withdrawn", "Withdrawn by the employee"),
                    ("made_urgent", "A message suggests that someone may be in danger"),
                    ("says_fine", "The employee pressed “I'm fine”"),
                    ("made_confidential", "Made confidential"),
                    ("shut_out", "Shut out"),
                    ("deactivated", "The employee's account was deactivated"),
                    ("account_changed", "The employee's new Slack account was confirmed"),
                    ("account_kept", "The case keeps its Slack account, whatever the roster says"),
                    ("left_by_erasure", "The rest of the employee's data was erased. See “Cases to erase”"),
                    ("undelivered", "A reply did not fully reach the employee"),
                    ("nobody_alerted", "Nobody was alerted: no one who can read this case has a Slack member ID"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["slack_user_id"], name="desk_case_slack_u_667a4a_idx"),
        ),
    ]
