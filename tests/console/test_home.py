import csv
import io
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from agent.desk.models import Case
from agent.knowledge.models import Document, Version
from agent.slack.models import Connection, Reply
from agent.support.models import Turn
from hrassistant.directory.models import AuditEntry, Role
from tests.console.roles.world import World

HOME = "/admin/"


@pytest.fixture
def add_turn(scoped, make_employee):
    employee = make_employee("林梅")

    def add(outcome="answered", mode="quotation", question="A question", **fields):
        return Turn.objects.create(
            tenant=scoped, employee=employee, outcome=outcome, mode=mode, question=question, **fields
        )

    return add


def counts(chart):
    return {str(share.label): share.count for share in chart.shares if share.count}


def test_only_a_click_counts_as_help_and_small_talk_counts_as_nothing(add_turn, staff_client, make_case):
    make_case(add_turn().employee).receipts.update(status="failed")
    add_turn(reply=Reply.objects.get(status="failed"))
    add_turn(feedback="helpful")
    add_turn(feedback="helpful", case_id=1)
    add_turn(feedback="not_helpful")
    add_turn("no_answer")
    add_turn("refused", "fixed")
    add_turn("escalated", "fixed")
    add_turn("failed", "fixed")
    add_turn("answered", "fixed")
    add_turn("clarify", "fixed")
    add_turn(feedback="helpful", created_at=timezone.now() - timedelta(days=40))
    client = staff_client(Role.AUDITOR)

    home = client.get(HOME).context
    expected = {"Confirmed help": 1, "No feedback": 1, "Not helpful": 1, "Declined": 2, "Escalated": 2}
    assert counts(home["results"]) == {**expected, "Failed or undelivered": 2}
    assert counts(home["deliveries"])["Not delivered"] == 1
    assert counts(client.get(HOME, {"days": "90"}).context["results"])["Confirmed help"] == 2
    for days in ("100000", "-1", "soon"):
        assert len(client.get(HOME, {"days": days}).context["results"].columns) == 30


def test_time_to_first_reply_shows_the_cases_that_have_none(scoped, make_employee, make_case, staff_client):
    mei = make_employee("Mei")
    for minutes in (30, 120, 6000):
        case = make_case(mei)
        Case.objects.filter(pk=case.pk).update(first_reply_at=case.opened_at + timedelta(minutes=minutes))
    make_case(mei)
    make_case(mei, confidential=True)
    replies = staff_client(Role.PEOPLE_TEAM).get(HOME).context["first_replies"]
    assert replies.median_minutes == 120
    assert counts(replies) == {"Within an hour": 1, "1 to 4 hours": 1, "Over 3 days": 1, "No reply yet": 1}


def test_each_figure_is_the_length_of_the_list_that_it_opens(scoped, staff_client, make_case):
    client = staff_client(*Role)
    world = World(scoped, client.user).plant_everything()
    make_case(world.asker, urgent=True)
    Case.objects.filter(is_confidential=True, status="open").update(owner=client.user, due_at=timezone.now())
    Case.objects.filter(is_confidential=False).update(owner=None)
    live = Document.objects.earliest("pk")
    Version.objects.create(tenant=scoped, document=live, number=2, status="failed")
    new = Document.objects.create(tenant=scoped, source="new.md", title="New")
    Version.objects.create(tenant=scoped, document=new, number=1, status="ready", markdown="Words")
    Document.objects.filter(pk=live.pk).update(ends_on=timezone.localdate() - timedelta(days=2))

    home = client.get(HOME).context
    figures = home["case_figures"] + home["knowledge_figures"]
    assert {figure.label: figure.count for figure in figures if figure.count != 1} == {"Unassigned": 2}
    for figure in figures:
        assert client.get(figure.link).context["cl"].result_count == figure.count, figure.label


def test_the_number_of_queries_does_not_grow_with_the_data(tenant, other_tenant, staff_client, make_case):
    client = staff_client(*Role)
    client.user.is_superuser = True
    client.user.save()

    def queries_after_adding(each):
        make_case(World(each, client.user).plant_everything().asker)
        with CaptureQueriesContext(connection) as queries:
            client.get(HOME, {"days": "90"})
        return len(queries)

    assert queries_after_adding(tenant) == queries_after_adding(other_tenant)


@pytest.mark.parametrize("role", Role)
def test_the_sidebar_links_only_to_pages_that_open(role, staff_client):
    client = staff_client(role)
    sidebar = client.get(HOME).context["sidebar_navigation"]
    links = [item["link"] for group in sidebar for item in group["items"]]
    assert {client.head(link, follow=True).status_code for link in links} == {200}
    assert (reverse("admin:desk_case_changelist") in links) == (role in (Role.PEOPLE_TEAM, Role.INVESTIGATOR))
    assert (reverse("admin:knowledge_document_changelist") in links) == (role == Role.CURATOR)


def test_a_dead_slack_token_is_a_banner_and_an_account_without_a_role_is_told_so(staff_client):
    Connection.objects.create(application="hr-support", failing_since=timezone.now(), failure_code="token_revoked")
    assert re.search(r'role="alert">Slack has refused our token', staff_client(Role.CURATOR).get(HOME).text)
    assert "has no role yet" in staff_client().get(HOME).text


def rows_of(response):
    assert response.content.startswith("\ufeff".encode())
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_exports_follow_the_lists_filter_and_keep_text_as_text(add_turn, staff_client, make_case):
    make_case(add_turn(question="=1+1,\n年假", feedback="not_helpful").employee)
    add_turn()
    client, export = staff_client(Role.PEOPLE_TEAM), reverse("admin:support_turn_export")
    listing = client.get(reverse("admin:support_turn_changelist"), {"feedback__exact": "not_helpful"})
    assert f"{export}?feedback__exact=not_helpful" in listing.text

    [row] = rows_of(client.get(export, {"feedback__exact": "not_helpful"}))
    assert (row["employee"], row["question"], row["feedback"]) == ("林梅", "'=1+1,\n年假", "Not helpful")
    assert AuditEntry.objects.filter(action="turns.exported", actor=client.user).count() == 1
    assert "nothing was exported" in client.get(export, {"created_at__gte": "soon"}, follow=True).text
    [delivery] = rows_of(client.get(reverse("admin:slack_reply_export"), {"q": "林梅"}))
    assert (delivery["recipient"], delivery["status"]) == ("林梅", "On its way")
