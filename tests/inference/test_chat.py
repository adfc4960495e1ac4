import pytest

from agent.inference.chat import ChatMessage, ChatUnavailable, ImagePart, complete
from hrassistant.runtime.errors import SetupError
from hrassistant.settings.environment import env_object

HELLO = [ChatMessage("user", "Hello")]


def failure_code():
    with pytest.raises(ChatUnavailable) as raised:
        complete(HELLO, {})
    return raised.value.code


@pytest.mark.parametrize(
    "error",
    [
        {"code": "content_filter"},
        {"code": "400", "provider_specific_fields": {"innererror": {"code": "ResponsibleAIPolicyViolation"}}},
        {"code": "data_inspection_failed"},
        {"message": "<400> InternalError.Algo.DataInspectionFailed: Input text data may contain inappropriate content"},
        {"code": "invalid_request_error", "message": "Content Exists Risk"},
    ],
    ids=["Azure", "Azure behind a gateway", "DashScope", "DashScope without a code", "DeepSeek"],
)
def test_a_filtered_prompt_has_one_code_whoever_filtered_it(db, model, error):
    model.will_fail(400, **error)
    assert failure_code() == "content_filter"


@pytest.mark.parametrize("choice", [{"message": {"content": "It began"}}, {"message": {"refusal": "No."}}, {}])
def test_a_filtered_reply_has_that_code_too(db, model, choice):
    model.script.append(lambda: (200, {"choices": [{"finish_reason": "content_filter", **choice}]}))
    assert failure_code() == "content_filter"


def test_other_refusals_are_not_taken_for_a_filter(db, model):
    model.will_fail(400, "invalid_request_error")
    model.will_fail(503, message="The content_filter service is down.")
    assert [failure_code(), failure_code()] == ["invalid_request_error", "http_503"]


def test_the_text_follows_its_pictures(db, model):
    complete([ChatMessage("user", "What is this?", [ImagePart("image/png", b"x")] * 2)], {})
    assert [part["type"] for part in model.requests[0]["messages"][0]["content"]] == ["image_url", "image_url", "text"]


def test_extra_fields_reach_the_provider(db, model, settings, monkeypatch):
    monkeypatch.setenv("HRASSISTANT_CHAT_EXTRA_BODY", '{"enable_thinking": false}')
    settings.CHAT_EXTRA_BODY = env_object("HRASSISTANT_CHAT_EXTRA_BODY")
    complete(HELLO, {})
    assert model.requests[0]["enable_thinking"] is False


@pytest.mark.parametrize("value", ["enable_thinking=false", "[]"])
def test_extra_fields_must_be_an_object(monkeypatch, value):
    monkeypatch.setenv("HRASSISTANT_CHAT_EXTRA_BODY", value)
    with pytest.raises(SetupError, match="HRASSISTANT_CHAT_EXTRA_BODY must be a JSON object"):
        env_object("HRASSISTANT_CHAT_EXTRA_BODY")
