"""The stand-in's Socket Mode, seen by a client that is not ours."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from slack_sdk import WebClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from hrassistant.sandbox.standin import SlackStandIn


@pytest.fixture
def workspace():
    def over_http(path, body, headers):
        raise AssertionError("Socket Mode ends delivery over HTTP.")

    with SlackStandIn("xoxb-1", "secret", transport=over_http) as slack:
        slack.use_socket_mode("xapp-1")
        yield slack


def address(slack):
    return WebClient(base_url=slack.api_url).apps_connections_open(app_token="xapp-1")["url"]


def test_an_envelope_is_sent_again_until_it_is_acknowledged(workspace):
    with connect(address(workspace), proxy=None) as line, ThreadPoolExecutor() as pool:
        assert json.loads(line.recv(10))["type"] == "hello"
        workspace.sockets.ack_seconds = 0.05
        sent = workspace.say("UMEI", "hello")
        workspace.sockets.ack_seconds = 10
        status = pool.submit(workspace.redeliver, sent)
        envelopes = [json.loads(line.recv(10)) for _ in range(3)]
        line.send(json.dumps({"envelope_id": envelopes[-1]["envelope_id"]}))
        assert (sent.status, status.result()) == (None, 200)
    assert [each["retry_attempt"] for each in envelopes] == [0, 1, 2]
    assert {each["payload"]["event_id"] for each in envelopes} == {sent.payload["event_id"]}


def test_an_address_works_once(workspace):
    url = address(workspace)
    with connect(url, proxy=None), pytest.raises(InvalidStatus), connect(url, proxy=None):
        pass


def test_with_no_socket_open_an_event_is_lost_but_its_message_is_kept(workspace):
    sent = workspace.say("UMEI", "hello")
    assert sent.status != 200
    assert not workspace.workspace.state.pushes
    assert [message.text for message in workspace.dm("UMEI")] == ["hello"]
