import pytest

from agent.support.dry_run import ask
from hrassistant.directory.models import Employee, Region
from hrassistant.directory.preferences.notices import current_notice
from memory.models import Exchange
from tests.fixtures.policies import GUIDE_QUESTION
from tests.support.test_answers import LEAVE_QUESTION

NOTICE = "The People Team can read your questions"


@pytest.fixture
def newcomer(mei):
    mei.is_new = True
    return mei


def test_the_first_answer_carries_the_notice_as_small_print_and_nothing_else_does(newcomer, leave, model, tenant):
    (first,) = newcomer.send(LEAVE_QUESTION)
    assert [block["type"] for block in first.blocks if NOTICE in str(block)] == ["context"]
    assert NOTICE not in newcomer.turn.answer
    assert NOTICE not in newcomer.ask("And can I carry annual leave over?").text
    assert Exchange.unscoped.count() == 2
    elsewhere = [list(Exchange.unscoped.values()), ask(LEAVE_QUESTION, tenant, "us"), model.prompts]
    assert NOTICE not in str(elsewhere)


def test_each_employee_gets_it_in_their_language(newcomer, arjun):
    arjun.is_new = True
    assert "人事团队可以查看你的提问" in newcomer.ask("你好").text
    assert NOTICE in arjun.ask("hello").text
    assert NOTICE not in newcomer.ask("hello there").text


@pytest.mark.parametrize("words", ["I want to kill myself", "My manager keeps sexually harassing me"])
def test_it_keeps_out_of_the_reply_to_a_crisis_or_a_report(newcomer, words):
    assert NOTICE not in str(newcomer.send(words))
    assert newcomer.turn.outcome == "escalated"
    assert NOTICE in newcomer.ask("hello").text


def test_a_notice_that_did_not_arrive_is_given_again(newcomer, slack):
    slack.fail("chat.postMessage", "restricted_action")
    assert NOTICE not in str(newcomer.send("hello"))
    assert NOTICE in newcomer.ask("hello").text
    assert NOTICE not in newcomer.ask("hello").text


def test_a_missing_picture_does_not_repeat_it(newcomer, guide, slack):
    slack.fail("files.getUploadURLExternal", "missing_scope", times=None)
    assert NOTICE in newcomer.ask(GUIDE_QUESTION).text
    assert newcomer.turn.reply.status == "partial"
    assert NOTICE not in newcomer.ask("thanks").text


def test_it_comes_again_only_when_its_substance_changes(newcomer, configure, tenant):
    newcomer.send("hello")
    configure(tenant, questions_per_hour=9, audit_days=2000)
    assert NOTICE not in newcomer.ask("hello").text
    configure(tenant, conversation_days=90, notice_addition_zh="请联系 <!channel> {dpo}")
    again = newcomer.ask("hello")
    assert "kept for 90 days" in again.text
    assert again.blocks[-1]["elements"] == [{"type": "plain_text", "text": "请联系 <!channel> {dpo}", "emoji": False}]


def test_after_a_transfer_the_new_tenants_notice_is_given(newcomer, other_tenant):
    newcomer.send("hello")
    region = Region.unscoped.get(tenant=other_tenant, path="us")
    Employee.unscoped.filter(pk=newcomer.employee.pk).update(tenant=other_tenant, region=region)
    assert NOTICE in newcomer.ask("hello").text
    assert NOTICE not in newcomer.ask("hello").text


def test_it_can_be_asked_for_even_over_the_limit_and_that_counts_as_shown(newcomer, model, settings):
    settings.QUESTIONS_PER_HOUR = 0
    assert newcomer.ask("Privacy?").text.count(NOTICE) == 1
    assert NOTICE not in newcomer.ask("hello").text
    assert newcomer.ask("隐私").text.startswith("隐私说明")
    assert NOTICE not in newcomer.ask("What is the privacy policy?").text
    assert model.requests == []


HOSTED = {"CHAT_MODEL": "any", "OPENAI_BASE_URL": "https://api.openai.com/v1"}
INSIDE = {"CHAT_MODEL": "any", "OPENAI_BASE_URL": "http://10.1.2.3:8000/v1"}


@pytest.mark.parametrize(
    ("set_up", "embedder", "says", "does_not_say"),
    [
        ({**HOSTED, "CHAT_MODEL": ""}, "", "Nothing you send goes to an outside", "OpenAI"),
        ({**HOSTED, "CHAT_MODEL": ""}, "none", "Nothing you send goes to an outside", "OpenAI"),
        ({**HOSTED, "CHAT_MODEL": ""}, "any", "To search the policies", "Pictures"),
        (HOSTED, "", "provider, OpenAI. ID, bank card and phone numbers", "Nothing you send"),
        (HOSTED, "", "Pictures are sent too, with nothing masked", "runs itself"),
        ({**HOSTED, "CHAT_READS_PICTURES": False}, "", "provider, OpenAI", "Pictures"),
        ({**HOSTED, "OPENAI_BASE_URL": "https://me:key@llm.example.com/v1"}, "", "provider, llm.example.com.", "key"),
        (INSIDE, "any", "your company runs itself", "10.1.2.3"),
        ({**INSIDE, "MODEL_PROVIDER": "Azure"}, "", "provider, Azure", "runs itself"),
        ({**HOSTED, "MODEL_PROVIDER": "self"}, "", "your company runs itself", "OpenAI"),
    ],
)
def test_it_says_where_text_really_goes(tenant, settings, monkeypatch, set_up, embedder, says, does_not_say):
    for name, value in set_up.items():
        setattr(settings, name, value)
    monkeypatch.setenv("HRASSISTANT_EMBEDDING_MODEL", embedder)
    notice = current_notice(tenant.pk)
    assert says in " ".join(notice.lines)
    assert does_not_say not in " ".join(notice.lines)
    assert notice.fingerprint == current_notice(tenant.pk, "zh").fingerprint
