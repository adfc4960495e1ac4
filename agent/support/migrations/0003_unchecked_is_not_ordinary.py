from typing import Any

from django.db import migrations

REASON = "No keyword rule matched. The local model was down, so meaning was not read."


def hide_unchecked_turns(apps: Any, schema_editor: Any) -> None:
    """They were stored as ordinary. Each is shown again once it has been read and found to be so."""
    turns = apps.get_model("support", "Turn")._base_manager.filter(triage_reason=REASON).exclude(outcome="escalated")
    turns.update(is_unchecked=True)
    unanswered = turns.filter(visibility="normal", case_id=None, citations=None)
    apps.get_model("slack", "Reply")._base_manager.filter(turn__in=unanswered).update(is_confidential=True)
    unanswered.update(visibility="hidden")


class Migration(migrations.Migration):
    dependencies = [("support", "0002_graded_care")]

    operations = [migrations.RunPython(hide_unchecked_turns, migrations.RunPython.noop)]
