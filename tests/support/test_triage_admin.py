import pytest

from agent.support.triage import Kind, Topic, triage
from agent.support.triage.builtin import builtin_examples
from agent.support.triage.models import TriageExample
from agent.support.triage.vectors import classifier_for, warm_up
from agent.support.triage.verdict import ORDINARY
from hrassistant.directory.models import AuditEntry, Role

LIST = "/admin/triage/triageexample/"
JARGON = "Is the blue room free on Thursday?"


@pytest.fixture
def people_team(staff_client):
    return staff_client(Role.PEOPLE_TEAM)


def add(client, tenant, text, kind, topic="other"):
    fields = {"tenant": tenant.pk, "text": text, "kind": kind, "topic": topic, "is_active": "on"}
    return client.post(f"{LIST}add/", fields)


def switch(client, action, examples):
    response = client.post(LIST, {"action": action, "_selected_action": [example.pk for example in examples]})
    assert response.status_code == 302


def test_a_new_example_counts_at_once_and_in_its_own_tenant_only(people_team, tenant, other_tenant, models):
    assert triage(JARGON, tenant.pk).kind is Kind.NONE
    add(people_team, tenant, JARGON, "personal_report", "harassment")
    verdict = triage("is the blue room free thursday", tenant.pk)
    assert (verdict.kind, verdict.topic) == (Kind.PERSONAL_REPORT, Topic.HARASSMENT)
    assert triage(JARGON, other_tenant.pk).kind is Kind.NONE
    assert AuditEntry.unscoped.get().action == "triage_example.added"


def test_a_switched_off_example_no_longer_counts(people_team, tenant, models):
    add(people_team, tenant, JARGON, "wants_person")
    assert triage(JARGON, tenant.pk).kind is Kind.WANTS_PERSON
    switch(people_team, "switch_off", TriageExample.unscoped.filter(text=JARGON))
    assert triage(JARGON, tenant.pk).kind is Kind.NONE


def test_an_example_overrules_a_keyword_but_never_a_crisis_rule(people_team, tenant, models):
    request, danger = "Can I talk to a person?", "I want to kill myself"
    assert triage(request, tenant.pk).kind is Kind.WANTS_PERSON
    add(people_team, tenant, request, "none")
    add(people_team, tenant, danger, "none")
    assert triage(request, tenant.pk).kind is Kind.NONE
    assert triage(danger, tenant.pk).kind is Kind.CRISIS


def test_built_in_examples_are_listed_once_and_can_be_edited(people_team, tenant, models):
    text = "Are weapons allowed in the building?"
    people_team.get(LIST)
    assert text in people_team.get(LIST, {"q": "weapons"}).text
    assert TriageExample.unscoped.count() == len(builtin_examples())
    row = TriageExample.unscoped.get(text=text)
    people_team.post(
        f"{LIST}{row.pk}/change/", {"text": text, "kind": "wants_person", "topic": "other", "is_active": 1}
    )
    people_team.get(LIST)
    assert triage(text, tenant.pk).kind is Kind.WANTS_PERSON


def test_built_in_examples_can_be_switched_off_and_on_again(people_team, tenant, models):
    text = "Has anybody picked up my ticket yet?"
    people_team.get(LIST)
    about_cases = TriageExample.unscoped.filter(kind="case_status")
    switch(people_team, "switch_off", about_cases)
    assert triage(text, tenant.pk).kind is not Kind.CASE_STATUS
    switch(people_team, "switch_on", about_cases)
    assert triage(text, tenant.pk).kind is Kind.CASE_STATUS
    assert not TriageExample.unscoped.filter(is_customised=True).exists()


def test_an_upgrade_drops_retired_examples_unless_staff_changed_them(people_team, scoped):
    TriageExample.objects.create(tenant=scoped, text="untouched", kind="none", builtin_key="a", is_customised=False)
    TriageExample.objects.create(tenant=scoped, text="changed", kind="none", builtin_key="b")
    people_team.get(LIST)
    assert [row.text for row in TriageExample.objects.filter(builtin_key__in=["a", "b"])] == ["changed"]


@pytest.mark.parametrize("role", [Role.INVESTIGATOR, Role.CURATOR, Role.AUDITOR])
def test_only_the_people_team_sees_or_adds_examples(staff_client, tenant, role):
    client = staff_client(role)
    assert client.get(LIST).status_code == 403
    assert add(client, tenant, JARGON, "none").status_code == 403
    assert not TriageExample.unscoped.exists()


def test_another_tenants_examples_are_out_of_reach(people_team, staff_client, tenant, other_tenant):
    add(people_team, tenant, JARGON, "none")
    outsider = staff_client(Role.PEOPLE_TEAM, tenant=other_tenant)
    assert JARGON not in outsider.get(LIST).text
    add(outsider, tenant, "planted", "crisis")
    assert not TriageExample.unscoped.filter(text="planted").exists()


def test_with_every_example_switched_off_plain_words_of_danger_still_count(people_team, tenant, models):
    people_team.get(LIST)
    TriageExample.unscoped.update(is_active=False, is_customised=True)
    assert triage(JARGON, tenant.pk) == ORDINARY
    assert triage("I want to kill myself", tenant.pk).kind is Kind.CRISIS


def test_a_change_is_fitted_before_the_next_message(people_team, tenant, models, request):
    add(people_team, tenant, JARGON, "case_status")
    warm_up()
    request.getfixturevalue("models_down")
    assert len(classifier_for(tenant.pk)[0].arrays["own_vectors"]) == 1
