"""Stand-ins for hosted services. Their errors are written from memory: none was called."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.labelling.stand_in import RATINGS

ANSWER = json.dumps(RATINGS)


@pytest.fixture
def label(wassa, server):
    essays = "".join(f"I feel for family number {number}.\n" for number in range(40))
    Path("many.csv").write_text(f"essay\n{essays}", encoding="utf-8")
    Path("in.csv").write_text("essay\nSo sad.\nPoor things.\nHow awful.\n", encoding="utf-8")
    options = ("--base-url", server.url, "--llm", "toy", "-o", "out.csv")
    return lambda file="in.csv", threads=1: wassa("label", file, *options, "--concurrency", threads)


def error(message, status=400, **fields):
    body = {"message": message, "type": "invalid_request_error", **fields}
    return status, {}, json.dumps({"error": body})


def gpt_5(body):
    if "max_tokens" in body:
        return error(
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use "
            "'max_completion_tokens' instead."
        )
    if "temperature" in body:
        return error(
            "Unsupported value: 'temperature' does not support 0 with this model. Only the "
            "default (1) value is supported.",
            param="temperature",
            code="unsupported_value",
        )
    if "top_p" in body:
        return error("Unsupported parameter: 'top_p' is not supported with this model.")
    return None


def claude(body):
    if "temperature" in body and "top_p" in body:
        return error(
            "`temperature` and `top_p` cannot both be specified for this model. "
            "Please use only one."
        )
    return None


def mistral(body):
    if body.get("temperature") == 0 and body.get("top_p", 1) != 1:
        message = "top_p must be 1 when using greedy sampling."
        return 400, {}, json.dumps({"object": "error", "message": message, "code": "3054"})
    return None


def older_azure(body):
    if body["response_format"]["type"] == "json_schema":
        return error(
            "Invalid parameter: 'response_format' of type 'json_schema' is not supported with "
            "this model."
        )
    return None


def short_context(body):
    if {"max_tokens", "max_completion_tokens"} & set(body):
        return error(
            "This model's maximum context length is 2048 tokens. However, you requested 2260 "
            "tokens (212 in the messages, 2048 in the completion)."
        )
    return None


def echoes_the_request(body):
    if "max_tokens" in body:
        detail = {"loc": ["body", "max_tokens"], "msg": "Not permitted", "input": body}
        return 422, {}, json.dumps({"detail": [detail]})
    return None


SERVICES = {
    gpt_5: "max_completion_tokens=2048,response_format=json_schema",
    claude: "temperature=0,max_tokens=2048,response_format=json_schema",
    mistral: "temperature=0,max_tokens=2048,response_format=json_schema",
    older_azure: "temperature=0,top_p=0.01,max_tokens=2048,response_format=json_object",
    short_context: "temperature=0,top_p=0.01,response_format=json_schema",
    echoes_the_request: "temperature=0,top_p=0.01,max_completion_tokens=2048,"
    "response_format=json_schema",
}


@pytest.mark.parametrize(("refusal", "settings"), SERVICES.items())
def test_only_what_a_service_refuses_is_dropped_and_the_rest_is_recorded(
    label, server, refusal, settings
):
    server.respond = lambda request: refusal(request.body) or server.rates()
    for _ in ("asked", "cached"):
        status, _, err = label()
        assert status == 0 and f"Settings sent: {settings}\n" in err
        table = pd.read_csv("out.csv")
        assert table["llm_empathy"].tolist() == [4.5] * 3
        assert table["llm_settings"].tolist() == [settings] * 3
    sent = set(server.requests[-1].body) - {"model", "messages"}
    assert sent == {setting.split("=")[0] for setting in settings.split(",")}
    assert sum(request.essay != "So sad." for request in server.requests) == 2


def test_many_threads_find_the_settings_together(label, server):
    server.respond = lambda request: gpt_5(request.body) or server.rates()
    assert "Labelled 40 of 40" in label("many.csv", threads=8).err


@pytest.mark.parametrize(
    "refusal",
    [
        error("Too long, whatever the temperature."),
        error('toy requires moderation on OpenRouter. Your input was flagged for "violence"', 403),
    ],
)
def test_one_rejected_essay_changes_nothing_for_the_others(label, server, refusal):
    server.respond = lambda request: refusal if request.essay == "So sad." else server.rates()
    assert "Labelled 2 of 3" in label().err
    assert server.requests[-1].body["temperature"] == 0
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize("cut_off", [None, "", "<think>The writer", "The writer seems"])
def test_a_model_that_reasons_at_length_gets_more_tokens(label, server, cut_off):
    def respond(request):
        if request.body["max_tokens"] < 5000:
            return server.says(cut_off, "length")
        return server.says(f"The writer seems moved.\n</think>\n\n{ANSWER}")

    server.respond = respond
    err = label().err
    assert "Labelled 3 of 3" in err and "max_tokens=16384" in err
    assert len(server.requests) == 4


def test_a_model_that_never_finishes_is_not_called_empty(label, server):
    server.script = [server.says("", "length")] * 2
    assert "1 with empathy not labelled: the model ran out of tokens" in label().err
    assert len(server.requests) == 4


def test_a_reply_in_parts_or_padded_to_the_limit_is_read(label, server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [thinking, {"type": "text", "text": ANSWER}]
    server.script = [server.says(parts), server.says(ANSWER + "\n" * 99, "length")]
    assert "Labelled 3 of 3" in label().err
    assert len(server.requests) == 3


@pytest.mark.parametrize("file", ["in.csv", "many.csv"])
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda server: server.says("About five."), "not a JSON object"),
        (lambda server: server.says("", "length"), "ran out of tokens"),
        (lambda server: error("Your credit balance is too low."), "credit balance"),
    ],
)
def test_a_run_that_labels_nothing_fails_early(label, server, file, reply, said):
    server.respond = lambda request: reply(server)
    status, _, err = label(file)
    assert status == 1 and said in err
    assert len({request.essay for request in server.requests}) < 20
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    "reply",
    [
        error("You exceeded your current quota.", 429, code="insufficient_quota"),
        error("Insufficient Balance", 402),
    ],
)
def test_an_empty_account_is_not_asked_again(label, server, reply):
    server.script = [server.rates()]
    server.respond = lambda request: reply
    status, _, err = label()
    assert status == 1 and "billing" in err
    assert len(server.requests) == 2


def test_a_model_that_is_forbidden_from_the_start_is_the_users_mistake(label, server):
    said = "Project `proj_1` does not have access to model `toy`"
    server.respond = lambda request: error(said, 403, code="model_not_found")
    status, _, err = label()
    assert status == 2 and said in err and "--llm" in err


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    ("paid_for", "status"), [(2, 400), (38, 400), (2, 401), (2, 403), (2, 418)]
)
def test_an_account_that_runs_dry_fails_the_run_in_the_servers_words(
    label, server, paid_for, status, threads
):
    server.script = [server.rates()] * paid_for
    server.respond = lambda request: error("Your credit balance is too low.", status)
    code, _, err = label("many.csv", threads)
    assert code == 1 and "credit balance is too low" in err
    assert len({request.essay for request in server.requests}) <= paid_for + 5 + 2 * threads
    assert not Path("out.csv").exists()


def test_a_bad_key_that_comes_as_a_400_shows_the_servers_words(label, server):
    body = [{"error": {"code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT"}}]
    server.respond = lambda request: (400, {}, json.dumps(body))
    status, _, err = label()
    assert status == 1 and "API key not valid" in err and "WASSA_LLM_KEY" in err


def test_many_refused_essays_in_a_row_do_not_stop_a_server_that_works(label, server):
    server.respond = lambda request: error("Too long.") if "1" in request.essay else server.rates()
    for _ in ("asked", "only the refused ones are asked again"):
        status, _, err = label("many.csv")
        assert status == 0 and "Labelled 27 of 40" in err and "Too long." in err


@pytest.mark.parametrize("unlucky", ["So sad.", "Poor things."])
def test_one_bad_generation_leaves_the_format_on_for_the_others(label, server, unlucky):
    def respond(request):
        if request.essay == unlucky and "response_format" in request.body:
            return error("Failed to generate JSON.", code="json_validate_failed")
        return server.rates()

    server.respond = respond
    assert label().status == 0
    table = pd.read_csv("out.csv")
    assert table["llm_settings"].str.contains("json_schema").equals(table["essay"] != unlucky)


def test_a_token_limit_goes_by_the_name_that_every_server_knows_and_is_not_claimed_if_ignored(
    label, server
):
    reply = json.loads(server.rates()[2]) | {"usage": {"completion_tokens": 5000}}
    server.script = [(200, {}, json.dumps(reply))]
    label()
    assert server.requests[0].body["max_tokens"] == 2048
    assert pd.read_csv("out.csv")["llm_settings"].str.contains("max_").tolist() == [0, 1, 1]
