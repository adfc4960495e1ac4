from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ThreadsConfig(AppConfig):
    name = "agent.slack.threads"
    verbose_name = _("Threads")
