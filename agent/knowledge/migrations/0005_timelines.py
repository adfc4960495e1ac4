"""Puts released documents' versions in line. Apart from the new columns, as PostgreSQL wants."""

from datetime import date, timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone


def declared(version: Any, field: str) -> date | None:
    return date.fromisoformat(version.declared[field]) if field in version.declared else None


def put_in_line(apps: Any, schema_editor: Any) -> None:
    documents = apps.get_model("knowledge", "Document")._base_manager
    versions = apps.get_model("knowledge", "Version")._base_manager
    entries = apps.get_model("directory", "AuditEntry")._base_manager
    # Only the audit log tells a succeeded version from one that was rolled back. Without it, neither is served.
    published = entries.filter(action="document.published").order_by("pk").values_list("subject", "details")
    replaced = {(subject, details.get("version")): details.get("replaces") for subject, details in published}
    for document in documents.exclude(live_version=None).iterator():
        rows = versions.filter(document=document).exclude(published_at=None).defer("markdown")
        by_number = {row.number: row for row in rows}
        last = versions.defer("markdown").get(pk=document.live_version_id)
        last.placed_at = last.published_at or timezone.now()
        for field in ("region_path", "groups", "starts_on", "ends_on"):
            setattr(last, field, getattr(document, field))
        last.first_day, last.last_day = last.starts_on or timezone.localdate(last.placed_at), last.ends_on
        line = [last]
        # A first day that a curator typed was the whole document's, so no earlier version's days are known.
        version = last if document.starts_on == declared(last, "starts_on") else None
        while version := version and by_number.get(replaced.get((f"knowledge.document:{document.pk}", version.number))):
            del by_number[version.number]
            version.starts_on, version.ends_on = declared(version, "starts_on"), declared(version, "ends_on")
            version.first_day = version.starts_on or timezone.localdate(version.published_at)
            if version.first_day < line[0].first_day and version not in line:
                version.placed_at = version.published_at
                version.region_path = version.declared.get("region_path", document.region_path)
                version.groups = version.declared.get("groups", document.groups)
                version.last_day = min(version.ends_on or date.max, line[0].first_day - timedelta(days=1))
                version.holds_over = all(each.starts_on for each in line)
                line.insert(0, version)
        if line[0].holds_over and not line[0].starts_on:
            line[0].first_day = date.min
        fields = ["region_path", "groups", "starts_on", "ends_on", "placed_at", "first_day", "last_day", "holds_over"]
        versions.bulk_update(line, fields)


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0004_dates_of_versions"), ("directory", "0001_initial")]

    operations = [migrations.RunPython(put_in_line, migrations.RunPython.noop)]
