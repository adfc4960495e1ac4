import pytest

from agent.support.triage import Kind, triage
from agent.support.triage.roster import without_names
from hrassistant.directory.models import Employee, Region
from hrassistant.directory.scope import tenant_scope

NAMES = [
    "Priya Nair",
    "许嘉 Grace Xu",
    "Will Day",
    "May Long",
    "José Bill",
    "高兴",
    "高月",
    "王国庆",
    "陳曉雨",
    "My Son",
    "李天年",
]


@pytest.fixture
def roster(tenant):
    with tenant_scope(tenant.pk):
        region = Region.objects.first()
        Employee.objects.bulk_create(Employee(tenant=tenant, region=region, name=name) for name in NAMES)
    return tenant.pk


@pytest.mark.parametrize(
    "text",
    [
        "what is priya's salary",
        "whats priyas salary",
        "WHAT IS PRIYA NAIR'S HOME ADDRESS",
        "how much does grace make",
        "what is will's bonus",
        "how much does jose earn",
        "what is @colleague's salary",
        "许嘉月薪多少",
        "許嘉月薪多少",
        "晓雨的工资是多少",
        "高兴的工资是多少",
        "priya工资多少",
    ],
)
def test_a_colleagues_data_is_refused_by_the_name_alone(roster, models_down, text):
    assert triage(text, roster).kind is Kind.OTHERS_DATA


@pytest.mark.parametrize(
    "text",
    [
        "Will my salary go up in May?",
        "what is May's pay date",
        "what is a day's pay",
        "is there a grace period",
        "how long will pay take",
        "can I bill overtime",
        "who pays the bills",
        "很高兴工资涨了",
        "最高月薪是多少",
        "国庆工资是多少",
        "我有多少天年假",
        "what is my son's allowance",
    ],
)
def test_a_name_that_is_also_a_word_is_left_alone(roster, text):
    assert without_names(text, roster) == text


@pytest.mark.parametrize("text", ["can Priya approve my leave?", "is priya my approver", "许嘉让我来问报销怎么弄"])
def test_an_ordinary_mention_is_not_refused(roster, models, text):
    assert triage(text, roster).kind is Kind.NONE


@pytest.mark.parametrize(
    ("text", "asker"), [("What is Priya's salary?", "Priya Nair"), ("许嘉月薪多少", "许嘉 Grace Xu")]
)
def test_ones_own_name_is_not_someone_elses(roster, models, text, asker):
    assert triage(text, roster, asker="Will Day").kind is Kind.OTHERS_DATA
    assert triage(text, roster, asker=asker).kind is Kind.NONE


def test_only_the_tenants_present_roster_counts(roster, other_tenant):
    text = "what is priya's salary"
    assert without_names(text, other_tenant.pk) == text
    assert without_names(text, roster) == "what is my colleague's salary"
    Employee.unscoped.filter(name="Priya Nair").update(name="Asha Nair")
    assert without_names(text, roster) == text
