from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MembersConfig(AppConfig):
    name = "agent.slack.members"
    verbose_name = _("Roster and Slack")
