import pytest

from agent.desk.models import Case, CaseMessage
from hrassistant.directory.form_guard import TICKET
from hrassistant.directory.models import Employee, Role
from tests.console.forms.test_guard import at_once
from tests.desk.helpers import owner_of, thread_of
from tests.forms import Page, words

pytestmark = pytest.mark.usefixtures("models_down")
SEND = "Send and keep working"


@pytest.fixture
def cases(mei, arjun, grace, make_case, worker):
    cases = [make_case(mei.employee, "工资还没到", language="zh"), make_case(arjun.employee, "Where is my pay?")]
    worker.run()
    return cases


def choose(staff, action, *cases):
    return Page(staff.client, "/admin/desk/case/?view=all").run(action, *cases)


def outcome(page, case):
    [row] = [words(each) for each in page.soup.select(".desk-list li") if str(case.number) in words(each)]
    return row


def replies():
    return CaseMessage.unscoped.filter(author="staff").count()


def test_each_employee_gets_the_reply_once_in_their_language_and_thread(grace, mei, arjun, cases, worker):
    form = choose(grace, "Send one reply…", *cases)
    typed = {"text_en": "Hi {name}, <!channel> pay comes on Friday ({number}).", "text_zh": "{name}你好，周五到账。"}
    first, second = form.press(SEND, typed), form.press(SEND, typed)
    assert first.url == second.url and "On its way: 2" in second.text and "Delivered" not in second.text
    # Without the ticket that makes a form act once, each case still knows the reply.
    assert "sent this reply already" in outcome(form.press(SEND, typed | {TICKET: ""}), cases[0])
    worker.settle(within=150)
    assert "Delivered: 2" in Page(grace.client, first.url).text
    assert ["Mei你好，周五到账。" in each.text for each in mei.received] == [False, True]
    assert f"Hi Arjun, <!channel> pay comes on Friday ({cases[1].number})." in arjun.received[-1].text
    assert arjun.received[-1].thread_ts == thread_of(arjun)


@pytest.mark.parametrize("typed", ["{Name}", "{ name }", "{姓名}"])
def test_a_mistyped_placeholder_reaches_nobody(grace, cases, typed):
    page = choose(grace, "Send one reply…", *cases).press(SEND, {"text_zh": f"{typed}你好，{{number}}"})
    assert f"{typed} would reach everyone" in page.text and "Cases in this list: 2" in page.text
    assert replies() == 0


def test_clicks_that_race_send_once_and_all_show_the_result(transactional_db, grace, cases):
    click = choose(grace, "Send one reply…", *cases).filled(SEND, {"text_en": "Friday."})
    [result] = {each.url for each in at_once(grace.client, [click] * 3)}
    assert replies() == 2 and "On its way: 2" in Page(grace.client, result).text


def test_the_result_says_what_became_of_each_case(grace, hana, ivan, mei, arjun, person, cases, make_case, slack):
    gone, hers, secret, lost = (make_case(person(name).employee) for name in ("Gil", "Hal", "Sue", "Lou"))
    hana.do(hers, "claim")
    form = choose(grace, "Send one reply…", *cases, gone, hers, secret, lost)
    mei.send("其实是金额不对", thread_ts=mei.received[0].ts)
    Employee.unscoped.filter(name="Gil").update(is_active=False)
    hana.do(secret, "make_confidential")
    hana.do(cases[1], "resolve")
    slack.fail("chat.postMessage", "not_in_channel")
    result = form.press("Send and resolve", text_en="Friday.")
    grace.worker.settle(within=150)
    result = Page(grace.client, result.url)
    assert "a new message came in" in outcome(result, cases[0])
    assert "this case is closed" in outcome(result, cases[1])
    assert "deactivated" in outcome(result, gone)
    assert "Hana is working on this case" in outcome(result, hers)
    assert "no longer in your queue" in result.text and "Sue" not in result.text
    assert "Not confirmed by Slack: 1 Left as it was: 5" in result.text
    assert replies() == 1 and Case.unscoped.get(pk=lost.pk).status == "open"


def test_colleagues_cases_are_taken_over_only_when_asked_and_answered(grace, hana, mei, cases):
    for case in cases:
        hana.do(case, "claim")
    form = choose(grace, "Send one reply…", *cases)
    mei.send("还在吗", thread_ts=mei.received[0].ts)
    form.press(SEND, text_en="Friday.", take_over="on")
    assert list(map(owner_of, cases)) == ["Hana", "Grace"]


def test_no_report_or_crisis_is_answered_in_bulk(staff, mei, make_case):
    sid = staff("Sid", Role.PEOPLE_TEAM, Role.INVESTIGATOR)
    grave = [make_case(mei.employee, "quokka", **{kind: True}) for kind in ("confidential", "urgent")]
    form = choose(sid, "Send one reply…", *grave)
    assert "quokka" not in form.text and "Tick at least one case" in form.press(SEND, text_en="Hello").text
    boxes = [box["value"] for box in form.soup.select("[name=case]")]
    result = sid.client.post(form.url, {"case": boxes, "text_en": "Hi"}, follow=True)
    assert result.text.count("is answered on its own page") == 2 and replies() == 0
    assert Case.unscoped.get(is_urgent=True).alarm_since


def test_cases_are_dealt_out_among_those_who_may_read_them(grace, hana, omar, ivan, mei, cases, make_case, person):
    without_hana = make_case(person("Wen").employee, excluded=[hana.user])
    more = [make_case(mei.employee) for _ in range(3)]
    form = choose(grace, "Reassign…", *cases, without_hana, *more)
    omar.do(more[2], "claim")
    before = len(hana.alerts)
    result = [form.press("Reassign", people=[hana.user.pk, omar.user.pk]) for _ in range(2)][1]
    grace.worker.run()
    assert sorted(map(owner_of, [*cases, *more[:2]])) == ["Hana", "Hana", "Omar", "Omar"]
    assert "Assigned to Omar" in outcome(result, without_hana) and "owner changed" in outcome(result, more[2])
    assert len(hana.alerts) == before + 2

    form = choose(grace, "Reassign…", without_hana)
    assert "Nobody whom you chose may read" in form.press("Reassign", people=[hana.user.pk, ivan.user.pk]).text
    assert "Choose at least one person" in form.press("Reassign").text
    form.press("Nobody: back to the queue")
    assert owner_of(without_hana) is None


def test_a_case_that_someone_may_not_read_looks_like_one_that_does_not_exist(grace, ivan, mei, cases, make_case):
    secret = make_case(mei.employee, confidential=True)

    def tried(case_id):
        form = Page(grace.client, f"/admin/desk/case/bulk/?do=reassign&cases={cases[0].pk},{case_id},x")
        return form.text, form.press("Reassign", case=[f"{case_id}:0:"], people=[ivan.user.pk]).text

    assert tried(secret.pk) == tried(secret.pk + 1000)
    assert owner_of(secret) is None


def test_a_form_that_is_refused_keeps_what_was_typed(grace, cases):
    form = choose(grace, "Send one reply…", *cases)
    assert "at least one language" in form.press(SEND, text_en=" ").text
    refused = form.press(SEND, text_zh="周五到账", case=None)
    assert refused.status == 409 and refused.soup.find(id="text-zh").text == "周五到账"
    assert "at most 200" in form.press(SEND, text_en="Hi", case=[str(each) for each in range(1, 202)]).text
    assert "no longer kept" in Page(grace.client, "/admin/desk/case/bulk/?result=0").text
