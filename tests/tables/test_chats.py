"""Chat logs as services and apps keep them."""

import json

import pandas as pd
import pytest

from tests.tables.helpers import CASES, SAD, essays
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.reading import open_table
from wassa_tf.tables.writing import WRITERS, write_table

CHATS = CASES / "chats"
TURNS = [
    "My cat died last night and I can't stop crying.",
    "I'm so sorry. That's a painful loss. What was she like?",
    "I failed my driving test again and feel useless.",
    "That sounds so discouraging. It doesn't make you useless.",
    "My sister hasn't spoken to me for a month.",
    "That silence must hurt. How are you coping with it?",
]


def column(path, name):
    with open_table(path) as table:
        assert table.conversation_column == "conversation"
        return essays_of(table.frame(), name)


@pytest.mark.parametrize(
    ("name", "roles", "conversations"),
    [
        ("chat-log.parquet", ["user", "assistant"], "112233"),
        ("chatgpt-conversations.json", ["user", "assistant"], "112233"),
        ("claude-conversations.json", ["human", "assistant"], "112233"),
        ("telegram.json", ["Ash", "Bo"], "111111"),
        ("messenger.json", ["Ash", "Bo"], "111111"),
    ],
)
def test_an_export_gives_its_turns_in_order(name, roles, conversations):
    assert [text.replace("’", "'") for text in essays(CHATS / name)] == TURNS
    assert column(CHATS / name, "role") == roles * 3
    assert column(CHATS / name, "conversation") == list(conversations)


@pytest.mark.parametrize("name", sorted(path.name for path in CHATS.iterdir()))
@pytest.mark.parametrize("suffix", WRITERS)
def test_the_turns_can_be_written_and_read_again(name, suffix):
    write_table(open_table(CHATS / name).chunks(4), f"turns{suffix}")
    assert essays(f"turns{suffix}") == essays(CHATS / name)


def test_whatsapp_gives_no_time_or_name_in_the_text():
    two_lines = TURNS[1].replace(". ", ".\n", 1)
    assert essays(CHATS / "whatsapp.txt") == [TURNS[0], two_lines, "<Media omitted>", *TURNS[2:]]
    assert column(CHATS / "whatsapp.txt", "role") == ["Ash", "Bo", "Ash", *["Ash", "Bo"] * 2]


@pytest.mark.parametrize(
    "time",
    [
        "3/14/24, 9:00\u202fPM -",
        "14.03.24, 21:00 -",
        "14/03/2024 à 21:00 -",
        "2024-03-14, 9:00 p.\xa0m. -",
        "[14/03/2024, 21:00:05]",
        "\u200e[3/14/24, 9:00:05 PM]",
    ],
)
def test_whatsapp_in_other_styles(saved, time):
    lines = [
        f"{time} Messages are end-to-end encrypted.",
        f"{time} Ash Lee: Two things: this\r\n\r\nand that",
        f"{time} +44 7700 900123: Oh no <This message was edited>",
    ]
    path = saved("\r\n".join(lines), "chat.txt")
    assert essays(path) == ["Two things: this\n\nand that", "Oh no"]
    assert column(path, "role") == ["Ash Lee", "+44 7700 900123"]


def test_a_dated_diary_is_no_chat(saved):
    lines = [f"3/14/24, 9:00 PM - {SAD}", f"3/15/24, 9:00 PM - {SAD}"]
    assert essays(saved("\n".join(lines), "diary.txt")) == lines


def test_two_bots_with_the_same_visible_answers_do_not_differ():
    texts = essays(CHATS / "think-tags.jsonl")
    assert texts[:6] == texts[6:] and texts[3] == "Book another test. Slots open on Mondays."


@pytest.mark.parametrize(
    "reply",
    [
        {"content": f"<thinking>{SAD} <3</thinking> Oh no."},
        {"content": f"{SAD}\n</think>\n\nOh no."},
        {"content": f"[THINK]{SAD}[/THINK]Oh no."},
        {"content": f"<|channel|>analysis<|message|>{SAD}<|channel|>final<|message|>Oh no."},
        {"content": "Oh no.", "reasoning_content": SAD},
        {"parts": [{"text": SAD, "thought": True}, {"text": "Oh no."}]},
        {"content": [{"type": "thinking", "text": SAD}, {"type": "text", "text": "Oh no."}]},
    ],
)
def test_reasoning_is_no_part_of_a_reply(saved, reply):
    messages = [{"role": "user", "content": "What is <think> for?"}, {"role": "bot", **reply}]
    assert essays(saved(json.dumps({"messages": messages}), "a.json")) == [
        "What is <think> for?",
        "Oh no.",
    ]


def test_reasoning_in_a_column_of_replies():
    frame = pd.DataFrame({"reply": [f"<think>{SAD}</think>Oh no.", f"<think>{SAD}, and cut sh"]})
    assert essays_of(frame, "reply") == ["Oh no.", ""]


def test_a_canned_reply_is_still_the_text(saved):
    messages = [{"role": "bot", "content": SAD, "reasoning": turn} for turn in TURNS]
    assert essays(saved(json.dumps({"messages": messages}), "a.json")) == [SAD] * 6


def test_of_chatgpts_tree_only_the_branch_last_shown_is_read(saved):
    def node(parent, role, text, kind="text"):
        content = {"content_type": kind, "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content}}

    tree = {
        "second try": node("thoughts", "assistant", TURNS[1]),
        "root": node(None, "system", ""),
        "thoughts": node("prompt", "assistant", SAD, "thoughts"),
        "prompt": node("root", "user", TURNS[0]),
        "first try": node("prompt", "assistant", "Get another cat."),
    }
    chat = {"mapping": tree, "current_node": "second try"}
    assert essays(saved(json.dumps(chat), "a.json")) == TURNS[:2]


@pytest.mark.parametrize("as_text", [json.dumps, str, lambda cell: str(pd.Series(cell).to_numpy())])
def test_messages_in_a_cell_of_a_csv(as_text):
    messages = [{"role": "user", "content": text} for text in TURNS]
    pd.DataFrame({"bot": ["a"], "messages": [as_text(messages)]}).to_csv("a.csv", index=False)
    assert column("a.csv", "text") == TURNS
    assert column("a.csv", "bot") == ["a"] * 6


def test_a_survey_that_keeps_each_participants_chat_stays_a_survey(saved):
    messages = [{"role": "user", "content": text} for text in TURNS]
    survey = pd.DataFrame({"essay": ["", SAD], "messages": json.dumps(messages)})
    survey.to_csv("a.csv", index=False)
    assert essays("a.csv") == ["", SAD]
    records = [{"essay": SAD, "history": messages}] * 2
    assert essays(saved(json.dumps(records), "a.json")) == [SAD] * 2
