from django.db import models
from django.utils import timezone


class Connection(models.Model):
    """What Slack says about one application's token, and how our calls have been going."""

    application = models.CharField(max_length=50, unique=True)
    token_digest = models.CharField(max_length=16, blank=True)
    team_id = models.CharField(max_length=32, blank=True)
    enterprise_id = models.CharField(max_length=32, blank=True)
    bot_user_id = models.CharField(max_length=32, blank=True)
    workspace_url = models.CharField(max_length=200, blank=True)
    is_revoked = models.BooleanField(default=False)
    failing_since = models.DateTimeField(null=True)
    failure_code = models.CharField(max_length=100, blank=True)
    # Slack refused the last Home page, because the app has no such tab.
    is_home_off = models.BooleanField(db_default=False, default=False)

    def __str__(self) -> str:
        return self.application


class Listening(models.Model):
    """When Slack could last reach one application, and how the search for what it missed stands."""

    application = models.CharField(max_length=50, unique=True)
    team_id = models.CharField(max_length=32, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    # Go-live in this workspace. Nothing older is ever recovered.
    live_since = models.DateTimeField(null=True)
    heard_at = models.DateTimeField(null=True)
    socket_failure = models.CharField(max_length=100, blank=True)
    # A gap for which the people who have never written to us are still to be found.
    unlisted_since = models.DateTimeField(null=True)
    unlisted_until = models.DateTimeField(null=True)
    list_cursor = models.TextField(blank=True)
    # Both are set from a restore until every DM has been read back. The backup lacks what came after the first.
    backed_up_at = models.DateTimeField(null=True)
    restored_at = models.DateTimeField(null=True)
    not_before = models.DateTimeField(default=timezone.now)
    minute_started_at = models.DateTimeField(default=timezone.now)
    calls_this_minute = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return self.application


class Catchup(models.Model):
    """A DM whose history is still to be read for a gap. The row goes when it has been."""

    listening = models.ForeignKey(Listening, models.CASCADE, related_name="catchups")
    user_id = models.CharField(max_length=32)
    channel_id = models.CharField(max_length=32, blank=True)
    since = models.DateTimeField()
    until = models.DateTimeField()
    last_wrote_at = models.DateTimeField(null=True)
    tries = models.PositiveIntegerField(default=0)
    # Where reading stands: see `backfill.reading.Place`.
    place = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["listening", "user_id"], name="one_catchup_per_dm")]

    def __str__(self) -> str:
        return f"{self.listening_id}:{self.user_id}"
