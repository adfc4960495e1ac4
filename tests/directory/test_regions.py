import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import models

from agent.console.models import GoldenQuestion
from agent.desk.wording import expectation
from agent.knowledge.models import ApprovedAnswer, Document, Version
from agent.slack.cutover.models import StageRule
from hrassistant.directory.models import Employee, Region, Role
from hrassistant.directory.regions import path_fields
from hrassistant.directory.scope import tenant_scope
from tests.forms import Page

pytestmark = pytest.mark.usefixtures("scoped", "models_down")


@pytest.fixture
def client(staff_client):
    return staff_client(Role.PEOPLE_TEAM)


def edit(client, old_path, **typed):
    region = Region.objects.get(path=old_path)
    return Page(client, f"/admin/directory/region/{region.pk}/change/").press("Save", typed)


def document_for(tenant, path):
    document = Document.objects.create(tenant=tenant, source="a.md", region_path=path, imported_for=path)
    return Version.objects.create(tenant=tenant, document=document, number=1, declared={"region_path": path})


def test_every_text_field_that_is_named_for_a_region_moves_with_it():
    named = {
        (model._meta.concrete_model, field.name)
        for model in apps.get_models()
        for field in model._meta.fields
        if "region" in field.name and isinstance(field, models.CharField | models.TextField)
    }
    assert named and named <= {(each.model, each.name) for each in path_fields()}


def test_renaming_carries_everything_at_and_below_the_path_and_nothing_else(client, tenant, other_tenant):
    for path in ("cn", "cn/shanghai", "cnx"):
        document_for(tenant, path)
    with tenant_scope(other_tenant.pk):
        document_for(other_tenant, "cn/shanghai")
    ApprovedAnswer.objects.create(tenant=tenant, region_path="cn/beijing")
    GoldenQuestion.objects.create(tenant=tenant, region_path="cn")
    StageRule.objects.create(tenant=tenant, region="cn", stage="legacy")
    edit(client, "cn", path="China")
    moved = Version.unscoped.order_by("pk").values_list("document__region_path", "document__imported_for", "declared")
    paths = ["china", "china/shanghai", "cnx", "cn/shanghai"]
    assert list(moved) == [(path, path, {"region_path": path}) for path in paths]
    assert ApprovedAnswer.objects.get().region_path == "china/beijing"
    assert GoldenQuestion.objects.get().region_path == StageRule.objects.get().region == "china"
    assert [each.path for each in Region.objects.all()] == ["china", "china/beijing", "china/shanghai", "us"]
    assert Region.objects.get(path="china/shanghai").country == "CN"


@pytest.mark.parametrize(("path", "reason"), [("cn/beijing", "in use already"), ("china/shanghai", "out of cn")])
def test_a_rename_that_would_merge_or_strand_is_refused(client, make_employee, path, reason):
    make_employee("Mei")
    assert reason in edit(client, "cn/shanghai", path=path).text
    assert Employee.objects.get().region.path == "cn/shanghai"


def test_only_an_unused_region_moves_to_another_tenant(client, tenant, other_tenant, make_employee):
    client.user.staff_roles.create(tenant=other_tenant, role=Role.PEOPLE_TEAM)
    make_employee("Mei")
    document_for(tenant, "us")
    for path in ("cn/shanghai", "cn", "us"):
        assert "cannot move to another tenant" in edit(client, path, tenant=other_tenant.pk).text
    edit(client, "cn/beijing", tenant=other_tenant.pk)
    assert Region.unscoped.get(path="cn/beijing").tenant == other_tenant


@pytest.fixture
def imported(tmp_path, capsys):
    def run(region):
        (file := tmp_path / "roster.csv").write_text(f"slack_user_id,name,tenant,region\nUANN,Ann,acme,{region}\n")
        call_command("import_employees", str(file), "--create-missing")
        return Employee.objects.get(), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("path", "zone"), [("de/munich", "Europe/Berlin"), ("uk", "Europe/London"), ("au/perth", "Australia/Perth")]
)
def test_an_imported_region_gets_its_countrys_zone_and_promises_no_hour(imported, make_case, path, zone):
    ann, told = imported(path)
    assert (ann.region.zone.key, f"{path} is taken to be in {zone}" in told) == (zone, True)
    promise = expectation(make_case(ann), "en")
    assert "by the end of" in promise and ":" not in promise


@pytest.mark.parametrize("path", ["us/austin", "ca", "emea"])
def test_where_the_zone_is_unclear_staff_are_warned_and_nothing_is_promised(imported, client, make_case, path):
    ann, told = imported(path)
    warning, case = f"The region {path} has no time zone", make_case(ann)
    assert warning in told and warning in Page(client, "/admin/").text
    assert expectation(case, "en") == ""
    edit(client, path, time_zone="America/Chicago")
    case.employee = Employee.objects.get()
    assert ":" in expectation(case, "en")


def test_an_imported_region_takes_the_hours_that_were_set_above_it(imported, client):
    edit(client, "cn", work_starts="10:00")
    ann, told = imported("cn/hangzhou")
    assert (ann.region.work_starts.hour, ann.region.zone.key, "Warning" in told) == (10, "Asia/Shanghai", False)


def test_the_preview_warns_of_open_cases_but_only_of_those_that_the_user_may_read(
    client, staff_client, make_employee, make_case
):
    ordinary, secret = make_case(make_employee("Mei")), make_case(make_employee("Ann"), confidential=True)
    roster = b"slack_user_id,name,region,active\nUMEI,Mei,cn/shanghai,no\nUANN,Ann,cn/shanghai,no\n"

    def warned_of(client):
        upload = Page(client, "/admin/directory/employee/").follow("Import a roster")
        text = upload.press("Preview the changes", file=SimpleUploadedFile("roster.csv", roster)).text
        return [case for case in (ordinary, secret) if f"{case.employee} has the open case {case.number}" in text]

    assert warned_of(client) == [ordinary]
    assert warned_of(staff_client(Role.PEOPLE_TEAM, Role.INVESTIGATOR)) == [ordinary, secret]
    for case in (ordinary, secret):
        saved = Page(client, f"/admin/directory/employee/{case.employee_id}/change/").press("Save", is_active=None)
        assert ("has the open case" in saved.text) == (case == ordinary)
