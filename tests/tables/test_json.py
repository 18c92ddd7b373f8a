"""JSON files, chat logs, and JSON inside a cell."""

import json
import logging

import pandas as pd
import pytest

from tests.tables.helpers import ABC, EXPORTS, SAD, essays, grid
from wassa_tf.errors import InputError
from wassa_tf.tables.columns import essays_of, find_text_column
from wassa_tf.tables.reading import open_table

RECORDS = [{"id": number, "essay": essay} for number, essay in enumerate(ABC)]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS).encode("utf-16"),
        json.dumps([record | {"age": float("nan")} for record in RECORDS]).encode("utf-8-sig"),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"meta": {"pages": [{"n": 1}]}, "fields": ["id"], "data": RECORDS}, indent=1),
        json.dumps({"data": {"children": [{"data": record} for record in RECORDS]}}),
        json.dumps(ABC),
        json.dumps({"essays": ABC}),
        json.dumps({"text": "Export", "posts": RECORDS}),
        json.dumps({"text": "Export of the March survey", "data": RECORDS}),
        json.dumps({"errors": [{"text": SAD}], "page": {"posts": RECORDS}}),
        json.dumps({"links": [{"rel": "next"}], "page": {"posts": RECORDS}}),
        json.dumps({"notices": [{"text": SAD}], "data": {"posts": RECORDS}}),
    ],
    ids=lambda content: ascii(content[:20]),
)
def test_lists_of_records(saved, content):
    assert essays(saved(content, "a.json")) == ABC


@pytest.mark.parametrize("write", [json.dumps, json_lines])
def test_records_that_span_the_blocks_of_a_large_file(saved, write):
    texts = [*["é\\" * 40] * 700, "a" * 200_000, SAD]
    assert essays(saved(write([{"essay": it, "ok": False} for it in texts]), "a.json")) == texts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RECORDS)[:-1], "whole JSON value"),
        (json_lines(RECORDS * 200) + "oops\n" + json_lines(RECORDS), "line 601"),
        (json_lines([RECORDS, RECORDS]), "line 2 follows the end"),
        (json.dumps({"id": [1, 2, 3], "essay": ABC}), "more than one list.*'id', 'essay'"),
        (json.dumps({"text": SAD, "comments": RECORDS}), "'comments', 'text'"),
        (json.dumps({"errors": [{"text": SAD}], "data": []}), "no rows"),
        ("[[1, 2]]", "record 1"),
        ("[]", "no rows"),
        (json_lines([{"messages": [{"role": "a", "text": ""}]}, {"messages": "hi"}]), "record 2"),
    ],
    ids=[
        "cut",
        "bad line",
        "two arrays",
        "columns",
        "post",
        "errors",
        "no records",
        "empty",
        "bad chat",
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(text, "a.json"))


@pytest.mark.parametrize("more", [{"tags": ["a"]}, {"items": [{"q": 1}]}, {"sentences": [SAD]}])
def test_a_lone_record_with_a_list_is_one_row(saved, more):
    assert essays(saved(json.dumps({"text": SAD} | more), "a.json")) == [SAD]


def test_nested_fields_get_dotted_names(saved):
    records = [{"by": None, "essay": SAD}, {"by": {"id": "7", "home": {"town": "Ely"}}}]
    names, _, second = grid(saved(json_lines(records), "a.jsonl"))
    assert names == ["essay", "by.id", "by.home.town"]
    assert second[1:] == ["7", "Ely"]


def test_a_cut_copy_is_not_taken_silently(caplog):
    path = EXPORTS / "tweets-truncated.jsonl"
    with pytest.raises(InputError, match=r"'text'.*'extended_tweet\.full_text'.*--text-column"):
        essays(path)
    assert essays(path, "extended_tweet.full_text") == ABC
    with caplog.at_level(logging.INFO, "wassa_tf"):
        essays(path, "text")
    assert "cut copies" in caplog.text


@pytest.mark.parametrize("cut", [ABC[0][:45], ABC[0][:46] + "...", f"RT @a: {ABC[0][:46]} […]"])
def test_other_cut_copies(cut):
    frame = pd.DataFrame({"text": [SAD, cut], "body": [None, ABC[0]]})
    with pytest.raises(InputError, match="cut copies of 'body'"):
        find_text_column(frame, None, "x")


@pytest.mark.parametrize("essay", [SAD, f"{SAD}..."])
def test_a_column_that_adds_to_the_text_is_no_fuller_copy(essay):
    frame = pd.DataFrame({"text": [essay], "with_reply": [f"{essay} So did I."]})
    assert find_text_column(frame, None, "x") == "text"


def test_jspsych_answers_are_unwrapped():
    assert essays(EXPORTS / "jspsych.csv")[1::2] == ABC


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps({"age": "31", "Q0": ABC[1]}),
        json.dumps([{"name": "Q0", "value": ABC[1]}]),
        json.dumps({"responses": json.dumps({"Q0": ABC[1]})}),
        json.dumps([ABC[1]]),
        json.dumps({"Q0": ABC[1]})[:-2],
        str({"Q0": ABC[1]}),
        {"Q0": ABC[1]},
    ],
    ids=["form", "fields", "twice", "list", "cut", "python", "parsed"],
)
def test_json_in_a_cell_is_never_prose(cell):
    assert essays_of(pd.DataFrame({"a": [cell, '{"Q0": 3}', "{}"]}), "a") == [ABC[1], "", ""]


def test_brackets_in_prose_stay():
    typed = ["[deleted]", '["Sad"] is all I can say', "{sigh} it hurts", "[1] It was far"]
    assert essays_of(pd.DataFrame({"a": typed}), "a") == typed


def test_several_answers_in_one_cell_are_refused():
    frame = pd.DataFrame({"response": ["f", json.dumps({"Q0": ABC[0], "Q1": ABC[1]})]})
    with pytest.raises(InputError, match="several answers"):
        find_text_column(frame, None, "x")


@pytest.mark.parametrize("write", [json.dumps, json_lines])
def test_a_chat_log_has_a_row_for_each_turn(saved, write):
    parts = [{"type": "text", "text": "Oh no."}, {"type": "image_url"}, {"text": "Tell me."}]
    messages = [
        {"role": "user", "content": SAD},
        {"role": "assistant", "content": None, "name": "look_up"},
        {"role": "assistant", "content": parts},
    ]
    records = [
        {"conversation": "same", "arm": "a", "messages": messages},
        {"conversation": "same", "arm": "b", "messages": []},
        {"conversation": "same", "arm": "c", "messages": messages[:1]},
    ]
    table = open_table(saved(write(records), "a.json"))
    frame = table.frame()
    assert table.conversation_column == "conversation"
    assert frame[["conversation", "turn", "role", "text", "arm"]].fillna(
        ""
    ).to_numpy().tolist() == [
        [1, 1, "user", SAD, "a"],
        [1, 2, "assistant", "", "a"],
        [1, 3, "assistant", "Oh no.\nTell me.", "a"],
        [2, 1, "", "", "b"],
        [3, 1, "user", SAD, "c"],
    ]
    assert table.columns[4:] == ["record.conversation", "arm", "message.name"]
    assert find_text_column(table.sample(), None, "x") == "text"


def test_a_lone_conversation_and_a_table_that_is_none(saved):
    chat = {"conversations": [{"from": "human", "value": SAD}, {"from": "gpt", "value": "Oh."}]}
    assert grid(saved(json.dumps(chat), "a.json"))[1:] == [
        [1, 1, "human", SAD],
        [1, 2, "gpt", "Oh."],
    ]
    assert open_table(EXPORTS / "array.json").conversation_column is None
