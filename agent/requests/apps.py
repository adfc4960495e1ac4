from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save
from django.utils.translation import gettext_lazy as _


class RequestsConfig(AppConfig):
    name = "agent.requests"
    verbose_name = _("Requests")

    def ready(self) -> None:
        from agent.desk.files import on_file_deleted
        from agent.requests.shipped import on_tenant_saved

        post_save.connect(on_tenant_saved, "directory.Tenant")
        post_delete.connect(on_file_deleted, self.get_model("Letter"))
