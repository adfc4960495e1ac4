from django.db import models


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

    def __str__(self) -> str:
        return self.application
