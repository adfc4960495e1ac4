from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from hrassistant.directory.models import Tenant


class Shape(models.TextChoices):
    TOP_LEVEL = "top_level", _("A message outside any thread")
    OWN_THREAD = "own_thread", _("A message that names itself as its thread")
    REPLY = "reply", _("A reply in a thread")
    BROADCAST = "broadcast", _("A reply in a thread, also sent to the conversation")


class ThreadSample(models.Model):
    """Where one real event said that its message was. It holds no text."""

    workspace = models.CharField(max_length=32)
    shape = models.CharField(max_length=12, choices=Shape)
    channel = models.CharField(max_length=32)
    ts = models.CharField(max_length=32)
    thread_ts = models.CharField(max_length=32, blank=True)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.shape}: {self.channel} {self.ts}"


class ThreadCheck(models.Model):
    """Present while this workspace's thread events are known to agree with what Slack holds."""

    workspace = models.CharField(max_length=32, unique=True)
    checked_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.workspace


class TenantMemory(Tenant):
    class Meta:
        proxy = True
        verbose_name = _("thread memory")
        verbose_name_plural = _("thread memory")
