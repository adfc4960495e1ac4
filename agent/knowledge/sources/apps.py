from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SourcesConfig(AppConfig):
    name = "agent.knowledge.sources"
    verbose_name = _("Knowledge")
