from django.urls import reverse

from agent.outreach.models import Announcement, Recipient
from agent.slack.models import Reply
from hrassistant.runtime.jobs import run_job
from hrassistant.runtime.models import Job
from tests.forms import Page, words

DRILL = {
    "title_en": "Fire drill",
    "text_en": "The fire drill is on Thursday at 15:00.",
    "title_zh": "消防演习",
    "text_zh": "消防演习定于周四 15:00 举行。",
    "timing": "at_once",
}
ASKING = {"asks_acknowledgement": "on"}
HOUR, DAY = 3600, 24 * 3600


def write(client, **typed):
    return Page(client, reverse("admin:outreach_announcement_add")).press("Save", typed)


def reopen(client, query=""):
    client.force_login(client.user)  # Weeks may have passed.
    return Page(
        client, reverse("admin:outreach_announcement_overview", args=[Announcement.unscoped.first().pk]) + query
    )


def counts(client):
    return {words(each("span")[1]): int(each.span.text) for each in reopen(client).soup.select(".shelves .card")}


def listed(client, shelf):
    return [row.td.contents[0].text for row in reopen(client, f"?show={shelf}").soup.select("#records tr:has(.tag)")]


def record_of(person):
    return Recipient.unscoped.filter(employee=person.employee).last()


def change(person, **fields):
    type(person.employee).unscoped.filter(pk=person.employee.pk).update(**fields)
    person.employee.refresh_from_db()


def run_only(worker, function):
    """However long the test takes, no other job gets a turn."""
    jobs = Job.objects.filter(task__endswith=f".{function}").order_by("pk")
    assert jobs
    worker.advance(2)
    for job in jobs:
        run_job(job.pk, reraise=True)


def hand_over(worker):
    """One round of the feed, which leaves its messages in the outbox."""
    run_only(worker, "feed")
    assert Reply.unscoped.filter(status="pending").exists()


def later(worker, seconds):
    """Jumps, so that a job which comes back every few minutes is not run all the way there."""
    worker.advance(seconds)
    worker.settle(within=60)
