from django.db import models
from django.utils import timezone

from hrassistant.directory.models import Employee
from hrassistant.directory.scope import TenantModel


class Bucket(TenantModel):
    employee = models.ForeignKey(Employee, models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    opened_at = models.DateTimeField(default=timezone.now, db_index=True)
    reset_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "employee", "key"], name="one_bucket_per_key")]

    def __str__(self) -> str:
        return self.key


class Exchange(TenantModel):
    """A question and its answer, kept as background for the next question. The audit has its own records."""

    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="exchanges")
    asked_at = models.DateTimeField(db_index=True)
    message_ts = models.CharField(max_length=32)
    # Where the employee worked at the time. After a transfer the exchange is no longer read.
    region_path = models.CharField(max_length=200)
    question = models.TextField()
    answer = models.TextField()
    # Opaque here. The application checks them again each time the exchange is recalled.
    source_ids = models.JSONField(default=list)
    viewpoints = models.JSONField(default=list, db_default=[])
    attachments = models.JSONField(default=list)

    class Meta:
        ordering = ["asked_at", "pk"]

    def __str__(self) -> str:
        return f"{self.bucket_id}:{self.message_ts}"
