import io
import re

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from agent.requests.models import RequestType
from hrassistant.directory.models import AuditEntry, Employee, Region, Role, Tenant

HEADER = "slack_user_id,email,name,tenant,region,groups\n"
CLEAN = HEADER + "U01,mei@acme.test,李梅,acme,cn/shanghai,managers\n,sam@acme.test,Sam Ortiz,acme,us,\n"
EXPECTED = {
    ("U01", "mei@acme.test", "李梅", "acme", "cn/shanghai", ("managers",), True),
    ("", "sam@acme.test", "Sam Ortiz", "acme", "us", (), True),
}
URL = "/admin/directory/employee/import/"


def directory():
    return {
        (e.slack_user_id, e.email, e.name, e.tenant.slug, e.region.path, tuple(e.groups), e.is_active)
        for e in Employee.unscoped.all()
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_every_usual_encoding_and_separator_gives_the_same_rows(run, encoding, separator):
    run(CLEAN.replace(",", separator).replace("\n", "\r\n").encode(encoding))
    assert directory() == EXPECTED


@pytest.mark.parametrize("name", ["李梅", "潘超", "王堃", "董娜"])
def test_a_roster_of_one_name_in_gb18030_is_read(run, name):
    run(f"email,name,tenant,region\nkai@acme.test,{name},acme,us\n".encode("gb18030"))
    assert Employee.unscoped.get().name == name


def test_a_gb18030_roster_whose_only_chinese_is_repeated(run):
    rows = "".join(f"p{number}@acme.test,Sam,acme,us,上海\n" for number in range(9))
    run(f"email,name,tenant,region,department\n{rows}".encode("gb18030"))
    assert [each.department for each in Employee.unscoped.all()] == ["上海"] * 9


def test_a_name_garbled_by_its_encoding_is_not_stored(run):
    with pytest.raises(CommandError, match="is garbled"):
        run("email,name,tenant,region\nkai@acme.test,Jürgen Müller,acme,us\n".encode("cp1252"))
    assert not Employee.unscoped.exists()


def test_a_tenant_made_by_a_roster_has_the_shipped_request_types(run):
    run("email,name,tenant,region\nkai@oak.test,Kai,oak,us\n", "--create-missing")
    assert RequestType.unscoped.filter(tenant__slug="oak").count() == 3


def test_another_encoding_is_named(run):
    content = "email,name,tenant,region\nkai@acme.test,José Müller,acme,us\n".encode("cp1252")
    for flags, message in [
        ([], "name its encoding"),
        (["--encoding", "utf-8"], "not in the"),
        (["--encoding", "x"], "“x”"),
    ]:
        with pytest.raises(CommandError, match=message):
            run(content, *flags)
    run(content, "--encoding", "windows-1252")
    assert Employee.unscoped.get().name == "José Müller"


def test_a_messy_chinese_export_gives_the_same_rows(run):
    output = run(
        "2026年员工花名册,,,\n\n序号,姓名（必填）,公司, 工作地点 ,Slack ID,邮箱 Email,分组,在职状态\n"
        "1, 李梅 ,ACME,CN / Shanghai,ｕ０１,Mei@Acme.test,Managers；,在职\n,,,,\n"
        "2,Sam  Ortiz,Acme,US,N/A,Sam <sam@acme.test>,无,试用期\n合计,2\n"
    )
    assert directory() == EXPECTED
    assert "Columns not used: 序号" in output
    assert "Row 7 was skipped" in output


def test_a_workbook_with_merged_cells_and_a_notes_sheet_is_read(run):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Fill in one row for each person"])
    sheet = book.create_sheet("Staff")
    sheet.append(["Company", "Slack member ID", "Work email", "Name", "Location", "Groups"])
    sheet.append(["acme", "U01", "mei@acme.test", "李梅", "cn/shanghai", "managers"])
    sheet.append([None, None, "sam@acme.test", "Sam Ortiz", "us"])
    sheet.merge_cells("A2:A3")
    book.save(saved)
    assert "Sheet not read" in run(saved.getvalue())
    assert directory() == EXPECTED


def test_a_dry_run_shows_the_changes_and_saves_nothing(run):
    output = run(CLEAN + "U03,,Kai,newco,sg,\n", "--dry-run", "--create-missing")
    assert "Add 李梅" in output and "New tenant: newco" in output
    assert directory() == set()
    assert Tenant.objects.count() == 1


def test_importing_again_changes_nothing(run):
    run(CLEAN)
    assert "0 added, 0 changed, 2 unchanged" in run(CLEAN)
    assert AuditEntry.unscoped.get().details["added"] == 2


def test_what_the_file_does_not_say_is_kept(run):
    run(CLEAN)
    mei = Employee.unscoped.get(slack_user_id="U01")
    output = run("email,name,region,active\nMEI@acme.test,李梅,cn/beijing,离职\n", "--tenant", "acme")
    assert "region: cn/shanghai → cn/beijing; active: yes → no" in output
    assert "not in the file, and stay as they are: 1" in output
    assert ("U01", "mei@acme.test", "李梅", "acme", "cn/beijing", ("managers",), False) in directory()
    assert AuditEntry.unscoped.latest("pk").details["changed"] == {"region": [mei.pk], "is_active": [mei.pk]}
    run(CLEAN)
    assert not Employee.unscoped.get(pk=mei.pk).is_active


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",,Kai,acme,us,", "Give a Slack member ID or an email"),
        ("U09,kai.acme.test,Kai,acme,us,", "“kai.acme.test” is not an email"),
        ("@kai,,Kai,acme,us,", "not a Slack member ID"),
        ("U09,,,acme,us,", "name is empty"),
        ("U09,,K\x1bai,acme,us,", "control character"),
        ("U09,,Kai,acme,,", "never guessed"),
        ("U09,,Kai,acme,sg,", "acme has no region “sg”"),
        ("U09,,Kai,acme,Shanghai,", "such as cn/shanghai"),
        ("U09,,Kai,newco,us,", "no tenant “newco”"),
        ("U01,,Kai,acme,us,", r"other details \(Row 2\)"),
        ("U09,,Kai,acme,us,managers,contractors", "more cells than the header"),
        ("U09,,100% %s,acme,%(x)s,", "no region"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(run, row, message):
    with pytest.raises(CommandError, match=f"Row 4: .*{message}"):
        run(CLEAN + row)
    assert directory() == set()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no employees"),
        ("a,b\n1,2\n", "No header row"),
        ("name,email\nKai,kai@acme.test\n", "no column for: region"),
        ("name,email,email,region\n", "Two columns"),
        (CLEAN + 'U09,,"Kai,acme,us,\n', "Row 4 opens a quotation mark"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old Office format"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(run, content, message):
    with pytest.raises(CommandError, match=message):
        run(content)


def test_an_id_and_an_address_of_two_people_are_not_merged(run):
    run(CLEAN)
    with pytest.raises(CommandError, match="one employee and the email address to another"):
        run(HEADER + "U01,sam@acme.test,Sam,acme,us,\n")


def test_new_tenants_and_regions_are_created_on_request(run):
    run(HEADER + "U03,,Kai,New Co,SG,\nU04,,Lin,new co,sg,\n", "--create-missing")
    assert {(row[3], row[4]) for row in directory()} == {("new-co", "sg")}


def test_a_region_is_found_by_its_name(run):
    Region.unscoped.filter(path="cn/shanghai").update(name="上海")
    run(CLEAN.replace("cn/shanghai", "上海"))
    assert directory() == EXPECTED


def test_a_large_roster_takes_few_queries(run, django_assert_max_num_queries):
    rows = HEADER + "".join(f"U{number},,Person {number},acme,us,\n" for number in range(4_000))
    with django_assert_max_num_queries(60):
        run(rows)
        run(rows.replace(",us,", ",cn,"))
    assert Employee.unscoped.filter(region__path="cn").count() == 4_000


def upload(client, content, **fields):
    return client.post(URL, {"file": SimpleUploadedFile("roster.csv", content.encode()), **fields})


def confirm(client, preview):
    hidden = dict(re.findall(r'name="(upload|fingerprint)" value="(\w+)"', preview.text))
    return client.post(URL, hidden, follow=True)


def test_the_admin_previews_and_then_applies_once(staff_client):
    client = staff_client(Role.PEOPLE_TEAM)
    assert URL in client.get("/admin/directory/employee/").text
    preview = upload(client, CLEAN)
    assert "2 to add" in preview.text
    assert directory() == set()
    assert "2 added" in confirm(client, preview).text
    assert directory() == EXPECTED
    assert "already applied" in confirm(client, preview).text
    assert AuditEntry.unscoped.get(action="roster.imported").actor == client.user


def test_an_outdated_preview_is_shown_again_and_not_applied(staff_client, make_employee):
    client = staff_client(Role.PEOPLE_TEAM)
    preview = upload(client, CLEAN)
    make_employee("Mei", "us", slack_user_id="U01")
    again = confirm(client, preview)
    assert "changed after your preview" in again.text
    assert len(directory()) == 1
    confirm(client, again)
    assert directory() == EXPECTED


def test_a_preview_is_its_uploaders_alone(staff_client):
    confirm(staff_client(Role.PEOPLE_TEAM), upload(staff_client(Role.PEOPLE_TEAM), CLEAN))
    assert directory() == set()


def test_staff_cannot_reach_another_tenant(staff_client, other_tenant, make_employee):
    make_employee("Olga", "us", tenant=other_tenant)
    rows = HEADER + "UOLGA,,Taken,acme,us,\nU05,,Planted,other,us,\nU06,,Founder,newco,us,\n"
    page = upload(staff_client(Role.PEOPLE_TEAM), rows, create_missing="on").text
    assert "3 rows need correcting" in page
    assert "Olga" not in page and 'name="upload"' not in page


def test_only_the_people_team_may_import(staff_client):
    assert upload(staff_client(Role.CURATOR), CLEAN).status_code == 403


def test_a_name_stays_text_in_the_preview(staff_client):
    page = upload(staff_client(Role.PEOPLE_TEAM), HEADER + "U05,,<b>Kai</b>,acme,us,\n").text
    assert "&lt;b&gt;Kai" in page and "<b>Kai" not in page
