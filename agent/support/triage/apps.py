from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class TriageConfig(AppConfig):
    name = "agent.support.triage"
    label = "triage"
    verbose_name = _("Sensitive messages")
