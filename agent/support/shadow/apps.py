from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ShadowConfig(AppConfig):
    name = "agent.support.shadow"
    label = "shadow"
    verbose_name = _("Shadow answers")
