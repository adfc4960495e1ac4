from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class CutoverConfig(AppConfig):
    name = "agent.slack.cutover"
    label = "cutover"
    verbose_name = _("Cutover")
