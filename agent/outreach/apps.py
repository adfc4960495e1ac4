from django.apps import AppConfig
from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _


class OutreachConfig(AppConfig):
    name = "agent.outreach"
    verbose_name = _("Announcements")

    def ready(self) -> None:
        from agent.outreach.files import on_announcement_deleted

        post_delete.connect(on_announcement_deleted, self.get_model("Announcement"))
