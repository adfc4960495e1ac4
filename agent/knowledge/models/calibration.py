from django.db import models


class Calibration(models.Model):
    """How to read one model's scores, as `calibrate` fitted it. All tenants share the models, and so these."""

    class Job(models.TextChoices):
        RERANKER = "reranker"
        EMBEDDER = "embedder"

    job = models.CharField(max_length=10, choices=Job.choices)
    model = models.CharField(max_length=400)
    values = models.JSONField()
    fitted_at = models.DateTimeField(auto_now=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["job", "model"], name="one_calibration_per_model")]

    def __str__(self) -> str:
        return f"{self.job} {self.model}"
