import io
import json

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.urls import reverse

from agent.console.models import GoldenQuestion
from agent.evaluation.acceptance.guard import Guard
from agent.slack.api import SlackFailure, call_api
from agent.slack.connection import probe_slack
from agent.slack.threads.models import ThreadCheck, ThreadSample
from hrassistant.directory.models import Role, StaffProfile, Tenant

ACCOUNTS = ["--account", "UTESTA", "--account", "b@example.com"]


@pytest.fixture(autouse=True)
def workspace(settings, slack, models, make_employee, staff_client):
    """The stand-in, taken for a real workspace."""
    settings.SANDBOX = False
    make_employee("TestA", "us", groups=["test-account"])
    make_employee("TestB", "us", groups=["test-account"], email="b@example.com")
    make_employee("Mei")
    people_team = staff_client(Role.PEOPLE_TEAM)
    StaffProfile.objects.create(user=people_team.user, slack_user_id="USTAFF")
    for user_id in ("UTESTA", "UTESTB", "UMEI", "USTAFF"):
        slack.add_user(user_id)
    probe_slack(0)
    return people_team


def acceptance(*only, options=ACCOUNTS):
    """The JSON report, with its exit status and the rows that did not pass among those asked for."""
    output, status = io.StringIO(), 0
    try:
        call_command("acceptance", "--json", *options, *(f"--only={group}" for group in only), stdout=output)
    except CommandError as error:
        status = error.returncode
    report = json.loads(output.getvalue())
    asked = [row for row in report["rows"] if not only or row["row"].startswith(only)]
    others = {row["row"]: row["verdict"] for row in asked if row["verdict"] != "pass"}
    return report | {"status": status, "others": others, "details": {row["row"]: row["detail"] for row in asked}}


def everything_stored(home):
    rows = {model: model._base_manager.count() for model in apps.get_models()}
    files = [path for path in home.rglob("*") if path.is_file()]
    return {model._meta.label: count for model, count in rows.items() if count}, files


def test_the_whole_matrix_passes_reaches_nobody_else_and_keeps_nothing(slack, worker, home):
    slack.say("UMEI", "A real question, still waiting for a worker")
    rows, files = everything_stored(home)
    report = acceptance()
    assert (report["others"], report["status"], len(report["rows"])) == ({}, 0, 23), report["details"]
    assert slack.replies("UMEI") == slack.replies("USTAFF") == []
    assert report["held_back"] >= 1
    assert [each["samples"] for each in report["thread_shapes"]] == [1, 0, 0, 0]
    after, _ = everything_stored(home)
    # Only the deletion of its stored files is owed.
    assert {name for name in after if after[name] != rows.get(name)} <= {
        "artifacts.Disposal",
        "runtime.Job",
        "django_q.OrmQ",
    }
    worker.settle(within=5)
    assert everything_stored(home)[1] == files
    assert len(slack.replies("UMEI")) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "No test account is named"),
        (["--account", "UTESTA", "--account", "UMEI"], "Mei, who is not a test account"),
        (["--account", "UNOBODY"], "Nobody on the roster"),
        (["--account", " "], "Nobody on the roster"),
    ],
)
def test_it_does_not_start_without_test_accounts(slack, options, cause):
    calls = len(slack.calls())
    with pytest.raises(CommandError, match=cause) as refusal:
        call_command("acceptance", *options)
    assert refusal.value.returncode == 2 and len(slack.calls()) == calls


def test_the_guard_lets_no_write_out_but_to_a_test_accounts_dm(slack):
    mei, ours = slack.user("UMEI").dm, slack.user("UTESTA").dm
    writes = [
        lambda client: client.chat_postMessage(channel=mei, text="x"),
        lambda client: client.chat_postMessage(channel="UMEI", text="x"),
        lambda client: client.conversations_open(users="UTESTA,UMEI"),
        lambda client: client.reactions_add(channel=mei, timestamp="1.1", name="eyes"),
        lambda client: client.files_completeUploadExternal(files=[{"id": "F1"}], channel_id=ours, channels=[mei]),
        lambda client: client.files_delete(file="F1"),
        lambda client: client.chat_postEphemeral(channel=ours, user="UMEI", text="x"),
    ]
    with Guard(["UTESTA"]).watching():
        call_api(slack.token, lambda client: client.conversations_open(users="UTESTA"))
        call_api(slack.token, lambda client: client.chat_postMessage(channel=ours, text="x"))
        calls = len(slack.calls())
        for write in writes:
            with pytest.raises(SlackFailure, match="not_a_test_account"):
                call_api(slack.token, write)
    assert len(slack.calls()) == calls


def test_without_files_write_the_picture_fails_and_the_rest_is_not_run(slack):
    slack.remove_scope("files:write")
    report = acceptance("picture")
    assert report["others"].pop("picture: upload") == "fail" and "missing_scope" in report["details"]["picture: upload"]
    assert list(report["others"].values()) == ["not_run"] * 4
    assert (report["status"], report["passed"]) == (1, False)


def test_golden_questions_are_deidentified_and_can_fail(slack, scoped, publish, tmp_path):
    publish("# Annual leave\n\nEmployees get 15 days of annual leave.", region="cn", source="leave.md")
    question = "How many days of annual leave do I get?"
    GoldenQuestion.objects.create(tenant=scoped, question=question, region_path="cn", expected="5 days")
    lines = [
        {"id": "right", "question": question, "region": "cn", "contains": ["15 days"], "sources": ["leave.md"]},
        {"id": "wrong", "question": question, "region": "cn", "sources": ["pay.md"], "picture": True},
        {"id": "known", "question": question, "region": "cn", "expect": "no_answer"},
        {"id": "named", "question": "Can mei@example.com fly to Neptune?", "expect": "no_answer"},
    ]
    (file := tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    StaffProfile.objects.update(slack_user_id="")
    report = acceptance("golden", options=[*ACCOUNTS, f"--questions={file}", "--seconds=0.000001"])
    assert list(report["others"].values()) == ["fail"] * 6
    assert "lacks “5 days”" in report["details"]["golden: correctness"]
    assert "right:" not in "".join(words for row, words in report["details"].items() if "latency" not in row)
    assert not any("mei@" in message.text for message in slack.dm("UTESTA"))


def test_thread_memory_waits_for_real_events_of_this_workspace(slack, worker, settings, tenant, workspace):
    def switch_on():
        workspace.post(reverse("admin:threads_tenantmemory_change", args=[tenant.pk]), {"memory_mode": "thread"})
        return Tenant.objects.get().memory_mode == "thread"

    def talk_in_a_thread():
        slack.say("UMEI", "thanks", thread_ts=slack.say("UMEI", "hello").ts)

    settings.SANDBOX = True
    talk_in_a_thread()
    settings.SANDBOX = False
    report = acceptance("memory", options=ACCOUNTS[:2])
    assert (report["others"], report["status"]) == ({"memory: two employees": "not_run"}, 3)
    assert not any(each["samples"] for each in report["thread_shapes"]) and not switch_on()

    talk_in_a_thread()
    assert not switch_on()
    assert acceptance("memory", options=ACCOUNTS[:2])["thread_memory_allowed"] and switch_on()

    ThreadSample.objects.filter(shape="reply").update(thread_ts="1.000001")
    assert not acceptance("failure")["thread_memory_allowed"] and not ThreadCheck.objects.exists()
    assert "have not passed the check" in workspace.get(reverse("admin:index")).text
