import pytest
from django.urls import reverse

from agent.slack.cutover.models import Forward
from agent.slack.cutover.status import cutover_warnings
from agent.slack.models import InboxItem, Part
from hrassistant.directory.models import Role
from hrassistant.sandbox.standin import Fault
from memory.models import Bucket, Exchange
from tests.desk.helpers import CRISIS, PERSON, only_case
from tests.slack.cutover.helpers import QUESTION, authors, fates
from tests.standins.old_bot import SAYS


@pytest.fixture(autouse=True)
def legacy(cutover, old_bot):
    cutover("legacy")


def test_a_job_forwards_the_event_whole_and_freshly_signed(mei, slack, worker, old_bot):
    sent = slack.say(mei.user, "年假 <b> & \x00")
    assert (sent.status, old_bot.received) == (200, [])
    worker.advance(400)
    worker.settle()
    assert (old_bot.received, old_bot.forged, fates()) == ([sent.payload], 0, [("accepted", "")])
    assert [call.method for call in slack.calls()] == ["chat.postMessage"]
    assert (Forward.unscoped.get().body, InboxItem.objects.get().text) == ("", "")


def test_the_old_bot_can_have_its_own_secret_and_addresses(mei, old_bot, settings):
    settings.OLD_BOT_SIGNING_SECRET = old_bot.signing_secret = "its-own"
    settings.OLD_BOT_COMMANDS_URL = f"{old_bot.url}/commands?v=1"
    assert authors(mei.send(QUESTION) + mei.command("/new")) == ["old", "old"]
    assert old_bot.paths == ["/events", "/commands?v=1"]


@pytest.mark.parametrize(("fault", "code"), [("hang_up", "connection_lost"), ("stall", "timeout"), (503, "http_503")])
def test_a_forward_of_unknown_fate_is_shown_and_never_sent_again(mei, old_bot, settings, staff_client, fault, code):
    settings.OLD_BOT_TIMEOUT = 0.5 if fault == "stall" else 30
    old_bot.faults.append(fault)
    mei.send(QUESTION)
    mei.worker.settle()
    assert (len(old_bot.received), fates()) == (1, [("unknown", code)])
    assert "new" not in authors(mei.received)
    client, url = staff_client(Role.PEOPLE_TEAM), reverse("admin:cutover_forward_changelist")
    assert "so it is not sent again" in client.get(url).text
    assert "may or may not" in cutover_warnings([mei.employee.tenant_id])[0]

    for _ in range(2):
        client.post(url, {"action": "ask_to_send_again", "_selected_action": [Forward.unscoped.get().pk]})
    mei.worker.settle()
    assert sum("send it again" in message.text for message in mei.received) == 1
    assert (cutover_warnings([mei.employee.tenant_id]), fates()) == ([], [("unknown", code)])


def test_a_worker_that_died_while_sending_leaves_it_unknown(mei, slack, worker, old_bot):
    slack.say(mei.user, QUESTION)
    Forward.unscoped.update(state="sending")
    worker.settle()
    assert (old_bot.received, fates()) == ([], [("unknown", "worker_crashed")])


def test_what_surely_did_not_leave_is_tried_again_in_order(mei, old_bot, worker):
    old_bot.stop()
    mei.patience = 20
    assert mei.send("first") + mei.send("second") + mei.send("third") == []
    assert "waiting to be passed on" in cutover_warnings([mei.employee.tenant_id])[0]
    old_bot.start()
    worker.settle()
    assert (old_bot.texts, authors(mei.received)) == (["first", "second", "third"], ["old"] * 3)


@pytest.mark.parametrize("code", ["unreachable", "http_401", "http_302", "no_address", "bad_address"])
def test_the_employee_is_told_when_a_message_cannot_be_passed_on(mei, old_bot, settings, worker, slack, code):
    match code:
        case "unreachable":
            old_bot.stop()
        case "http_401":
            old_bot.signing_secret = "another"
        case "http_302":
            old_bot.faults.append(302)
        case _:
            settings.OLD_BOT_URL = "" if code == "no_address" else "127.0.0.1:port"
    slack.say(mei.user, "年假有几天？")
    worker.run()
    worker.advance(601)
    worker.settle()
    [notice] = mei.received
    assert "未能得到回复" in notice.text
    assert (old_bot.received, fates(), Forward.unscoped.get().body) == ([], [("failed", code)], "")


def test_the_page_names_a_sender_only_when_something_went_wrong(mei, slack, worker, old_bot, staff_client):
    mei.send(QUESTION)
    old_bot.faults.append(404)
    slack.say("UGUEST", QUESTION)
    worker.settle()
    page = staff_client(Role.PEOPLE_TEAM).get(reverse("admin:cutover_forward_changelist")).text
    assert ("UGUEST" in page, "status 404" in page, "Mei" in page, "annual leave" in page) == (True, True, False, False)


def test_the_old_bots_commands_reach_it_from_anyone(mei, cutover, old_bot):
    assert [each.text for each in mei.command("/new")] == [f"{SAYS}: /new done"]
    cutover("live")
    assert authors(mei.command("/new") + mei.command("/payslip")) == ["new", "old"]


def test_a_button_belongs_to_the_bot_that_posted_it(mei, cutover, old_bot, leave):
    button = {"type": "button", "action_id": "reset", "text": {"type": "plain_text", "text": "Start over"}}
    old_bot.client.chat_postMessage(channel=mei.user.dm, text=SAYS, blocks=[{"type": "actions", "elements": [button]}])
    cutover("live")
    mei.send("What is the airspeed of a swallow?")
    assert mei.click("Start over") == []
    cutover("legacy")
    assert authors(mei.click("New chat")) == ["new"]
    Part.objects.update(ts="")
    assert authors(mei.click("New chat")) == ["new"]
    assert [payload["type"] for payload in old_bot.received] == ["block_actions"]


def test_other_events_are_forwarded_once_unless_they_concern_a_dm_of_ours(mei, slack, worker, cutover, old_bot):
    theirs = slack.say(mei.user, "theirs")
    cutover("live")
    ours = slack.say(mei.user, "ours")
    worker.settle()
    slack.deliver_echoes()
    slack.open_home(mei.user)
    slack.edit(ours, "ours, edited")
    wanted = [
        theirs,
        slack.edit(theirs, "theirs, edited"),
        slack.send_event({"type": "app_mention", "channel": "CALL", "user": mei.user.id}),
        slack.change_user(mei.user, "member"),
    ]
    for sent in wanted:
        slack.redeliver(sent)
    worker.settle()
    assert old_bot.received == [sent.payload for sent in wanted]


def test_the_old_bots_posts_do_not_pass_for_our_lost_reply(mei, slack, worker, cutover, old_bot, leave):
    cutover("live")
    slack.fail("chat.postMessage", Fault.drop_request())
    slack.say(mei.user, QUESTION)
    worker.run()
    old_bot.client.chat_postMessage(channel=mei.user.dm, text=Part.objects.get().text)
    worker.settle()
    copy, ours = mei.received
    assert (Part.objects.get().ts, copy.metadata) == (ours.ts, None)


def test_a_crisis_alerts_staff_while_the_old_bot_replies(mei, staff):
    grace = staff("Grace", Role.PEOPLE_TEAM, Role.INVESTIGATOR)
    assert authors(mei.send(CRISIS) + mei.send(CRISIS)) == ["old", "old"]
    case = only_case()
    assert (case.is_urgent, bool(grace.alerts)) == (True, True)
    assert "sent no crisis contacts" in grace.open(case).text

    grace.reply(case, "Can I call you?")
    assert mei.send("Yes, please", thread_ts=mei.received[-1].ts) == []
    assert "Yes, please" in grace.open(case).text


def test_a_crisis_does_not_wait_for_an_old_bot_that_is_down(mei, slack, worker, old_bot):
    old_bot.stop()
    for text in ("first", CRISIS):
        slack.say(mei.user, text)
    worker.settle(within=40)
    [notice] = mei.received
    assert ("emergency number" in notice.text, only_case().is_urgent) == (True, True)
    old_bot.start()
    worker.settle()
    assert (old_bot.texts, authors(mei.received)) == (["first"], ["new", "old"])


def test_the_thread_of_a_case_stays_ours_after_a_rollback(mei, staff, cutover, old_bot):
    grace = staff("Grace", Role.PEOPLE_TEAM)
    cutover("live")
    receipt = mei.ask(PERSON)
    cutover("legacy")
    assert mei.send("One more detail", thread_ts=receipt.ts) == []
    assert "One more detail" in grace.open(only_case()).text
    grace.reply(only_case(), "Noted, thank you")
    assert "Noted, thank you" in mei.received[-1].text
    assert (authors(mei.send(QUESTION)), old_bot.texts) == (["old"], [QUESTION])


def test_memory_under_the_old_key_is_neither_read_nor_changed(mei, cutover, model, leave, scoped):
    cutover("live")
    mei.send("What about annual leave for zebras?")
    Bucket.objects.update(key=f"slack-dm:{mei.user.dm}")
    old, said = Bucket.objects.values(), Exchange.objects.filter(bucket__key__startswith="slack-dm:").values()
    before = list(old.all()), list(said.all())
    model.requests.clear()
    for stage in ("legacy", "shadow", "live"):
        cutover(stage)
        mei.send(QUESTION)
        mei.command("/new")
    assert (list(old.filter(key__startswith="slack-dm:")), list(said.all())) == before
    assert [len(before[1]), len(model.prompts), "zebras" in "".join(model.prompts)] == [1, 2, False]
