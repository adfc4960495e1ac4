import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.support.grounding.claims import claims_an_action, claims_own_state
from agent.support.grounding.figures import unsupported_figures
from agent.support.grounding.steps import Rejected, Step, parse_step
from tests.support.steps import will_step

RULE = "Employees get 15 days of paid annual leave each year."
QUESTION = "How many days of annual leave do I get?"


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ({"text": "UNSENT.", "citations": ["p7"]}, "unknown_handle"),
        ({"text": "UNSENT [7]."}, "unknown_handle"),
        ({"text": "UNSENT, see p9."}, "unknown_handle"),
        ({"text": "UNSENT.", "assets": ["a1"]}, "unknown_handle"),
        ({"text": "UNSENT.", "assets": ["https://storage.example/a.png"]}, "unknown_handle"),
        ({"text": "UNSENT.", "citations": []}, "no_citation"),
        ({"text": "UNSENT: 20 days."}, "unsupported_figure"),
        ({"text": "UNSENT: 15 weeks."}, "unsupported_figure"),
        ({"text": "UNSENT: 二十天。"}, "unsupported_figure"),
        ({"text": "UNSENT: https://evil.example/login"}, "invented_link"),
        ({"text": "UNSENT: [portal](//evil.example)"}, "invented_link"),
        ({"text": "UNSENT: go to hr-portal.example.com/leave"}, "invented_link"),
        ({"text": "UNSENT: write to payroll@evil.example"}, "invented_link"),
        ({"text": "UNSENT. I've attached the guide."}, "claimed_action"),
        ({"text": "UNSENT. See the screenshot below."}, "claimed_action"),
        ({"text": "UNSENT. I have opened a case for you."}, "claimed_action"),
        ({"text": "UNSENT. Your leave has been approved."}, "claimed_action"),
        ({"text": "UNSENT。已为你转交人事。"}, "claimed_action"),
    ],
)
def test_an_ungrounded_answer_is_never_sent(mei, leave, model, step, code):
    model.will_answer(**step, times=2)
    (reply,) = mei.send(QUESTION)
    assert "UNSENT" not in reply.text
    assert "quotation" in reply.text
    assert mei.turn.faults == [f"rejected:{code}"] * 2


def test_the_model_is_told_what_was_wrong_and_may_put_it_right(mei, leave, model):
    model.will_answer_from("New joiners", "You get 15 days, which only the other passage says.")
    model.will_answer_from("Entitlement", "You get fifteen days.")
    assert mei.ask(QUESTION).text.startswith("You get fifteen days.")
    assert "do not state: 15 day" in model.prompts[1]


def test_a_figure_from_the_question_may_be_repeated(mei, leave, model):
    model.will_answer_from("Entitlement", "After 7 years you get 15 days.")
    assert mei.ask(f"I have worked here for seven years. {QUESTION}").text.startswith("After 7 years")


@pytest.mark.parametrize("fields", [{"citations": ["p1"], "evidence": None}, {"words": [RULE]}])
def test_a_figure_in_the_question_is_no_evidence(mei, leave, model, fields):
    will_step(model, "answer", "Yes, you get 30 days.", times=2, **fields)
    assert "30 days" not in mei.ask("Do I get 30 days of annual leave?").text
    assert mei.turn.faults == ["rejected:unsupported_figure"] * 2


@pytest.mark.parametrize(
    ("answer", "asked"),
    [
        ("You get 30 days after 1 year.", "Do I get 30 days after 1 year?"),
        ("You can take your 30 days whenever you like.", "When can I take my 30 days?"),
        ("Your allowance is 30 days, of which 15 days come first.", "Is it 30 days?"),
        ("You cannot take more than 30 days.", "Is the cap 30 days?"),
        ("Yes, the gym subsidy is $500.", "Is the gym subsidy $500?"),
        ("Yes, the deadline is March 31.", "Is the deadline March 31?"),
        ("是的，你的年假是三十天。", "我有30天年假吗"),
        ("满1年可以休30天。", "满1年是30天吗"),
    ],
)
def test_the_employees_figure_cannot_be_given_as_the_policys(answer, asked):
    assert unsupported_figures(answer, ["After 1 year you get 15 days."], [asked])


@pytest.mark.parametrize(
    ("answer", "asked"),
    [
        ("No, you get 15 days, not 30 days.", "Do I get 30 days?"),
        ("No, you don't get **30 days**. You get 15 days.", "Do I get 30 days?"),
        ("With 7 years of service you get 15 days.", "I have been here 7 years"),
        ("20 days is more than the 15 days allowed.", "Can I take 20 days?"),
        ("Your $80 dinner is not leave.", "Can I claim an $80 dinner?"),
        ("Error E-2207 means that the 15 days are used up.", "I see E-2207"),
        ("不是30天，是15天。", "年假是30天吗"),
        ("你工作了7年，可以休15天。", "我工作7年了"),
    ],
)
def test_it_can_be_taken_up_compared_or_denied(answer, asked):
    assert unsupported_figures(answer, ["After 1 year you get 15 days."], [asked]) == []


@pytest.mark.parametrize(
    ("text", "words", "code"),
    [
        ("UNSENT: 15 days.", ["Employees get 15 days of unpaid leave"], "misquoted"),
        ("UNSENT: 15 days.", [""], "misquoted"),
        ("UNSENT: 15 days.", [], "no_evidence"),
        ("UNSENT: 5 days.", ["5 days of paid annual leave"], "unsupported_figure"),
        ("UNSENT: sick leave is 15 days.", ["Sick leave is 4 days."], "unsupported_figure"),
        ("UNSENT: a chauffeur drives staff home on Fridays.", [RULE], "unrelated_evidence"),
    ],
)
def test_the_words_given_for_a_claim_are_checked(mei, publish, model, text, words, code):
    publish(f"# Leave\n\n{RULE}\n\nSick leave is 4 days.\n")
    will_step(model, "answer", text, words=words, citations=["p1"], times=2)
    assert "UNSENT" not in mei.ask(QUESTION).text
    assert mei.turn.faults == [f"rejected:{code}"] * 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("You get 15 days.", "| Five or more | 15 |"),
        ("Book it in [the portal](u1) 3 days ahead.", "book it in [the portal](u1) at least 3 days ahead"),
        ("Book it 3 days ahead.", "Book it in the portal … 3 days ahead."),
        ("可以休15天。", "five or more 15"),
    ],
)
def test_words_are_found_whatever_their_markup(mei, publish, model, text, words):
    publish(
        "# Annual leave\n\n**Book** it in [the portal](https://hr.example.com/x) at least 3 days ahead.\n\n"
        "| Years | Days |\n|---|---|\n| Under five | 10 |\n| Five or more | 15 |\n"
    )
    will_step(model, "answer", text, words=[words])
    mei.send(QUESTION)
    assert (mei.turn.mode, mei.turn.faults, mei.turn.citations.model.unscoped.count()) == ("model", [], 1)


@pytest.mark.parametrize(
    ("text", "is_claim"),
    [
        ("Your leave is approved.", True),
        ("Your day off is booked for Friday.", True),
        ("Your manager has approved it.", True),
        ("Your expense claim was rejected.", True),
        ("You're all booked!", True),
        ("你的年假申请已经批准了。", True),
        ("已帮你请好假。", True),
        ("Your leave is approved by your manager.", False),
        ("Once your leave has been approved, add it to the calendar.", False),
        ("You are enrolled automatically after 30 days.", False),
        ("你的申请通过后，会收到通知。", False),
    ],
)
def test_the_state_of_a_request_is_told_from_a_rule(text, is_claim):
    assert claims_own_state(text) is is_claim


def test_a_question_back_carries_no_statement(mei, leave, model):
    model.will("clarify", "Leave is unlimited here. When did you join?")
    assert mei.ask(QUESTION).text.splitlines()[0] == "When did you join?"
    assert mei.turn.outcome == "clarify"


def test_a_documents_link_travels_as_a_handle(mei, publish, model, settings):
    settings.FETCH_ALLOWED_DOMAINS = ["example.com"]
    publish("# Annual leave\n\nBook annual leave in [the portal](https://hr.example.com/leave?step=42).\n")
    model.will_answer("Use [the portal](u1).")
    reply = mei.ask("Where do I book annual leave?")
    assert "example.com" not in model.prompts[0]
    assert list(reply.links) == ["https://hr.example.com/leave?step=42"]


def test_the_employees_link_cannot_be_sent_back_as_ours(mei, leave, model):
    model.will_answer("Log in at [payroll](u1).", times=2)
    assert "evil.example" not in mei.ask(f"{QUESTION} https://evil.example/login").text


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("10 days", "享受十天"),
        ("十五天", "15 working days"),
        ("158天", "一百五十八天"),
        ("twenty-five days", "２５天"),
        ("$1,500", "1500 dollars"),
        ("20,000 yuan", "2万元"),
        ("12.5%", "百分之十二点五"),
        ("0.5 days", "半天"),
        ("1 year", "expires after a year"),
        ("2026年3月5日", "March 5, 2026"),
        ("10 days", "| Years | Days |\n| 5 | 10 |"),
        ("1. Open it.\n2. Press it.", "nothing"),
        ("一般来说十分简单，no one needs one", "nothing"),
        ("一年有10天，可结转到下一年，最后一天前申请，请第一时间告知", "每年10天"),
        ("注意两点。第一步打开，（2）提交。\n**3.** Step 4: two things to note", "nothing"),
        ("the 401k", "the 401(k)"),
        ("9:00 to 6 pm", "9点至18:00"),
        ("12月15日前", "by Dec 15"),
        ("每月10日", "by the 10th"),
        ("15 days a year", "15 days"),
        ("Article 31", "第三十一条"),
    ],
)
def test_one_figure_in_another_spelling_is_supported(answer, source):
    assert unsupported_figures(answer, [source]) == []


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("5 days", "十五天"),
        ("十天", "十五天"),
        ("10 days", "第十条 陪产假"),
        ("3 days", "3. Press Request"),
        ("3 months", "3 years"),
        ("one week", "two weeks"),
        ("1.5 days", "15 days"),
        ("half a day", "a day"),
        ("三个", "两个"),
        ("5 days", "Employees may take 10 days"),
        ("15天", "陪产假十天\n2024-01-15"),
        ("10 days", "每月10日发薪"),
        ("1 year", "Once approved, 10 days"),
        ("You get a month of leave", "10 days"),
        ("$500", "500元"),
        ("10 working days", "10 calendar days"),
        ("3月16日", "March 15"),
        ("a dozen days", "ten days"),
    ],
)
def test_another_figure_is_not(answer, source):
    assert unsupported_figures(answer, [source])


@pytest.mark.parametrize(
    "text",
    [
        "Your request has been submitted to HR.",
        "I've let HR know.",
        "I've gone ahead and opened a case.",
        "I'll forward this to the People Team.",
        "The screenshot is included.",
        "截图如下。",
        "请看下面的图片。",
        "工单已创建。",
        "已提交给人事团队。",
    ],
)
def test_a_claim_of_action_is_recognised(text):
    assert claims_an_action(text)


@pytest.mark.parametrize(
    "text",
    [
        "Here are the documents you need:",
        "Make sure the receipt image is attached.",
        "Once your ticket has been created, wait for payroll.",
        "We review salaries annually and we include dental cover.",
        'Tick "I have read the policy".',
        "如果公司已为你缴纳社保，可以直接办理。",
    ],
)
def test_an_instruction_is_no_claim(text):
    assert not claims_an_action(text)


@pytest.mark.parametrize(
    "asked", ["Are you in the U.S. or in Canada?", "Have you already taken 15 days (e.g. in May)?"]
)
def test_a_question_back_is_sent_whole(mei, leave, model, asked):
    model.will("clarify", asked)
    assert mei.ask(QUESTION).text.splitlines()[0] == asked


def test_a_draft_before_a_lone_closing_think_tag_is_not_the_step():
    assert parse_step('Maybe {"action": "no_answer"}.\n</think>\n{"action": "small_talk"}').action == "small_talk"


def test_a_step_may_be_fenced_and_may_leave_fields_out():
    reply = '<think>{maybe}</think>```json\n{"action": "no_answer", "text": null, "later": 1}\n```'
    assert parse_step(reply) == Step(action="no_answer")
    assert parse_step('{"action": "answer", "citations": ["[p1]"]}').citations == ("p1",)


FRAGMENTS = ["{", "}", "[", "]", ",", ":", '"action"', '"answer"', '"text"', '"citations"', '"\\ud800"', "1", "null"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(FRAGMENTS)).map(lambda parts: '{"action":"answer",' + "".join(parts)))
def test_any_reply_is_a_step_or_a_rejection(reply):
    try:
        assert parse_step(reply).action == "answer"
    except Rejected as rejection:
        assert rejection.code == "malformed_step"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(alphabet="0123456789.,% \n一二两十百万零点半第天年月日个k$"))
def test_a_text_supports_its_own_figures(text):
    assert unsupported_figures(text, [text]) == []
