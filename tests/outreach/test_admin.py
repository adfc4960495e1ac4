import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from agent.outreach.models import Announcement, Recipient
from artifacts.models import Artifact
from hrassistant.directory.models import Role
from tests.artifacts.samples import png
from tests.fixtures.policies import LEAVE
from tests.forms import Page
from tests.outreach.helpers import ASKING, DRILL, counts, listed, reopen, write


def uploads(**files):
    return [SimpleUploadedFile(name.replace("_", "."), data) for name, data in files.items()]


def test_a_test_goes_to_its_writer_alone_and_records_nothing(grace, mei, make_employee, staff_client, slack, worker):
    make_employee("Grace")
    page = write(grace.client, **DRILL, **ASKING)
    assert "Mei" in page.text and "In the audience now: 2" in page.text
    page.press("Send me a test")
    worker.settle()
    assert [each.bold for each in grace.alerts] == [["消防演习"], ["Fire drill"]] and not mei.received
    slack.click(grace.slack_user, "I have read this")
    worker.settle()
    assert "nothing was recorded" in grace.alerts[-1].text and not Recipient.unscoped.exists()
    assert "no Slack member ID" in reopen(staff_client(Role.PEOPLE_TEAM)).press("Send me a test").text


def test_files_are_checked_sent_and_missed_by_name(grace, person, slack, worker):
    lucky, unlucky = person("Ana"), person("Bo")
    page = write(grace.client, **DRILL).press("Attach", files=uploads(old_txt=b"Old plan"))
    page = page.press("Remove").press("Attach", files=uploads(map_png=png(), bad_png=png()[:20], run_exe=b"MZ\0\0"))
    assert "bad.png was not attached" in page.text and "run.exe was not attached" in page.text
    assert Artifact.unscoped.count() == 1
    slack.fail("files.getUploadURLExternal", "missing_scope", skip=1)
    page.press("Send to 2 employees")
    worker.settle()
    assert [each.content for each in lucky.files] == [png()] and "map.png" in unlucky.received[-1].text
    assert listed(grace.client, "delivered") == ["Ana"] and listed(grace.client, "missing") == ["Bo"]
    unlucky.click("重试")
    assert counts(grace.client)["Delivered"] == 2

    copy = reopen(grace.client).press("Copy to a new draft")
    assert Artifact.unscoped.count() == 2
    copy.follow("Delete announcement").press("Yes, I’m sure")
    assert Artifact.unscoped.count() == Announcement.unscoped.count() == 1


def test_what_is_sent_is_what_was_previewed_and_then_cannot_change(grace, staff_client, mei, worker):
    mine = write(grace.client, **DRILL)
    form = reopen(staff_client(Role.PEOPLE_TEAM)).follow("Edit the draft")
    form = form.press("Save", text_en="It is on Friday.").follow("Edit the draft")
    stopped = mine.press("send")
    assert "changed while you had the page open" in stopped.text and Announcement.unscoped.get().is_draft
    stopped.press("send")
    stopped.press("send")
    assert "only a draft can be changed" in form.press("Save", text_en="Never mind.").text
    worker.settle()
    assert ["Friday" in each.text for each in mei.received] == [True]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (dict.fromkeys(["title_en", "text_en", "title_zh", "text_zh"], ""), "at least one language"),
        ({"title_zh": ""}, "Give this message a title"),
        ({"text_en": "---"}, "Write the message"),
        ({"text_en": "Welcome, {name}!"}, "would not be filled in"),
        ({"groups": "mangers"}, "No employee is in the group “mangers”"),
        ({"timing": "hours", "send_on": "2025-03-10"}, "from today to a year ahead"),
        ({"timing": "hours", "send_at": "10:00"}, "Give the day"),
        ({"reminders": "6"}, "less than or equal to 5"),
    ],
)
def test_a_bad_draft_is_refused_with_its_cause(typed, cause, grace):
    assert cause in write(grace.client, **DRILL | typed).text and not Announcement.unscoped.exists()


def test_a_curator_announces_only_documents_and_sees_no_names(staff_client, mei, leave, worker):
    curator = staff_client(Role.CURATOR)
    assert "Only the People Team" in write(curator, **DRILL).text
    draft = write(curator, version=leave.pk, **DRILL)
    sent = draft.press("Send to 1 employee")
    assert "Mei" not in draft.text + sent.text
    exported = reverse("admin:outreach_announcement_people_file", args=[Announcement.unscoped.get().pk])
    assert curator.get(exported).status_code == 403
    assert "Mei" in reopen(staff_client(Role.AUDITOR)).text


def draft_from(client, version):
    page = Page(client, reverse("admin:knowledge_document_change", args=[version.document_id]))
    filled = page.follow("Announce this version").filled("Save")[1]
    return {name: value[0].replace("\r\n", "\n") for name, value in filled.items() if value}


def test_the_draft_for_a_version_says_what_changed_but_not_to_those_who_could_not_read_it(staff_client, publish):
    curator = staff_client(Role.CURATOR)
    publish(f"---\nregion: cn\n---\n{LEAVE}")
    draft = draft_from(curator, publish(f"---\nregion: cn\n---\n{LEAVE}".replace("15", "18")))
    assert "Before: Employees get **15** days" in draft["text_en"]
    assert "新规定：Employees get **18** days" in draft["text_zh"]
    assert "first year" not in draft["text_en"] and draft["region_path"] == "cn"
    widened = draft_from(curator, publish(LEAVE.replace("15", "12")))
    assert "12 days" in widened["text_en"] and "18" not in widened["text_en"]


def test_a_section_that_was_added_or_removed_is_listed_under_its_own_heading(staff_client, publish):
    rules = "# Remote work\n\n## Days\n\n每周可居家办公{days}天。\n\n{more}## Budget\n\nIt is $100 a year."
    curator, chairs = staff_client(Role.CURATOR), "## Chairs\n\nClaim up to $250.\n\n"
    publish(rules.format(days="两", more=""))
    assert draft_from(curator, publish(rules.format(days="三", more=chairs)))["text_en"].split("\n\n")[1:] == [
        "**Days**\n- Before: 每周可居家办公**两**天。\n- Now: 每周可居家办公**三**天。",
        "**Chairs**\n- Now: Claim up to $250.",
    ]
    removed = draft_from(curator, publish(rules.format(days="四", more="")))
    assert removed["text_en"].endswith("天。\n\n**Chairs**\n- Removed: Claim up to $250.")
