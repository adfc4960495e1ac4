from django.db import models

from hrassistant.directory.scope import TenantModel


class Tally(TenantModel):
    """One series, counted up to a moment. It holds numbers only, and is counted again from the rows each time."""

    series = models.CharField(max_length=50)
    until = models.DateTimeField()
    # Each is [day, key, amount].
    counts = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "series"], name="one_tally_per_series")]

    def __str__(self) -> str:
        return self.series
