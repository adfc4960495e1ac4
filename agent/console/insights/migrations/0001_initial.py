import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("directory", "0005_roster_mapping"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Inputs",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "minutes_per_answer",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="How long a person on the People Team would have spent on it.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(480),
                        ],
                        verbose_name="minutes saved by a helpful answer",
                    ),
                ),
                (
                    "minutes_per_request",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Compared with taking it by email or on paper. Leave empty to count no saving.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(480),
                        ],
                        verbose_name="minutes saved by a request",
                    ),
                ),
                (
                    "input_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        max_digits=10,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="price of a million input tokens",
                    ),
                ),
                (
                    "output_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        max_digits=10,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="price of a million output tokens",
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        blank=True, help_text="For example CNY or USD.", max_length=8, verbose_name="currency"
                    ),
                ),
                (
                    "recipients",
                    models.ManyToManyField(
                        blank=True,
                        help_text="It is sent in Slack when the working week begins. Only staff with a Slack member ID are listed.",
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="who gets the weekly summary",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="directory.tenant",
                        verbose_name="tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "inputs for insights",
                "verbose_name_plural": "insights",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant",),
                        name="one_set_of_inputs",
                        violation_error_message="This tenant has its inputs already. Open them from its insights.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("piece", "Piece"), ("month", "Month"), ("people", "People")], max_length=6
                    ),
                ),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("figures", models.JSONField(default=dict)),
                ("counted_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "region",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="directory.region"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="directory.tenant",
                        verbose_name="tenant",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["tenant", "region", "first_day"], name="reports_of_region")],
            },
        ),
    ]
