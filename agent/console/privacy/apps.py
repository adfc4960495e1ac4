from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PrivacyConfig(AppConfig):
    name = "agent.console.privacy"
    label = "privacy"
    verbose_name = _("Privacy")
