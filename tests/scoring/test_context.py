"""Context on its way to the graph, through every command, with a stub in the graph's place."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.analysis import comparing
from wassa_tf.errors import InputError
from wassa_tf.evaluation import entrants
from wassa_tf.scoring import predictor
from wassa_tf.tasks.shipped import EMPATHY, TURN_TASKS

CHATBOTS = EXAMPLES / "chatbots.jsonl"
SCORES = [task.predicted for task in TURN_TASKS]
# Two conversations that interleave, an empty turn, a turn said twice and two rows with no id.
TURNS = pd.DataFrame(
    {
        "thread": ["a", "b", "a", "a", "b", "a", None, None, "b"],
        "text": ["x", "xx", "xxx", "", "xxx", "xxxx", "xxxxx", "xxx", "xxxxxx"],
    }
)
EXPECTED = [
    *([1, 0, 0], [2, 0, 0], [3, 1, 0], [np.nan] * 3, [3, 2, 0]),
    *([4, 3, 1], [5, 0, 0], [3, 0, 0], [6, 3, 2]),
]


class Ruler(predictor.Predictor):
    """Its scores are the lengths of the text, of the message before, and of the one before that."""

    name, identity, fingerprint, heads = "ruler", "ruler@12345678", "ruler", ()
    tasks = reads_context = None
    precision = "float32"

    def __init__(self, reads_context=True, tasks=TURN_TASKS):
        self.tasks, self.reads_context = {it.name: it for it in tasks}, reads_context
        self.models, self.batches, self.stop_after = {}, [], None

    def run(self, essays, writer, context):
        if len(self.batches) == self.stop_after:
            raise KeyboardInterrupt
        self.batches.append(essays)
        texts = np.column_stack([np.array(essays, object), context])
        lengths = np.vectorize(len, otypes=[float])(texts)
        status = np.array([2 if "¿" in it else 0 if it.strip("?") else 1 for it in essays], int)
        lengths[status > 0] = np.nan
        codes = np.array(["", "no_words", "not_english"], object)[status]
        outputs = {"status": status, "note": codes, "note_codes": codes}
        for task, values in zip(self.tasks.values(), lengths.T, strict=False):
            outputs |= dict.fromkeys(task.outputs, values)
        return outputs


@pytest.fixture
def ruler(monkeypatch):
    """It is also what the command line loads."""
    model = Ruler()
    for module in (predictor, entrants, comparing):
        monkeypatch.setattr(module, "load", lambda *_: model)
    return model


def test_each_turn_gets_the_turns_before_it_in_its_own_conversation():
    scored = Ruler().predict(TURNS, conversation_column="Thread")
    np.testing.assert_array_equal(scored[SCORES], EXPECTED)
    assert Ruler().predict(TURNS)[SCORES[1:]].max().tolist() == [0, 0]


def test_a_context_column_is_not_taken_for_the_text_and_is_told_from_it():
    rows = {"post": ["I lost my job", "I lost it all today", None], "answer": ["That is hard"] * 3}
    scored = Ruler().predict(rows, context_column="post")
    assert scored[SCORES].to_numpy().tolist() == [[12, 13, 0], [12, 19, 0], [12, 0, 0]]
    shifted = {"post": ["b", "ab"], "text": ["aa", "a"]}  # the same characters in all
    assert Ruler().predict(shifted, context_column="post")[SCORES[0]].tolist() == [2, 1]


def test_each_of_several_text_columns_has_its_own_turns():
    rows = TURNS.assign(twice=TURNS["text"] * 2)
    scored = Ruler().predict(rows, ["text", "twice"], conversation_column="thread")
    np.testing.assert_array_equal(scored[[f"twice_{it}" for it in SCORES]] / 2, EXPECTED)


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.sampled_from("ab "), st.text("x ", max_size=5)), min_size=1), st.data()
)
def test_later_turns_change_nothing(turns, data):
    frame, model = pd.DataFrame(turns, columns=["thread", "text"]), Ruler()
    kept = data.draw(st.integers(1, len(frame)))
    whole, start = (
        model.predict(it, "text", conversation_column="thread") for it in (frame, frame[:kept])
    )
    pd.testing.assert_frame_equal(whole[:kept], start)


def test_a_conversation_shares_a_batch_whose_size_counts_each_message_once():
    model = Ruler()
    model.most_at_once = (100, 30)
    rows = {"thread": list("ababab"), "text": [letter * 10 for letter in "AaBbCc"]}
    model.predict(rows, conversation_column="thread")
    assert [[text[0] for text in batch] for batch in model.batches] == [[*"ABC"], [*"abc"]]
    model.batches.clear()
    model.predict({"post": ["p" * 20, "q" * 20], "text": ["x", "y"]}, context_column="post")
    assert model.batches == [["x"], ["y"]]


def test_an_explanation_keeps_the_context():
    rows = {"thread": [1, 1], "text": ["Hello. It is me.", "Oh no. I am sorry."]}
    scored = Ruler().predict(rows, explain=True, conversation_column="thread")
    moves = [
        [it[task.name] for task in TURN_TASKS]
        for it in json.loads(scored.iloc[1]["pred_explanation"])
    ]
    assert moves == [[7, 0, 0], [11, 0, 0]]


@pytest.mark.parametrize("most_at_once", [(100, 1000), (2, 1000), (100, 12)])
def test_an_explanation_runs_each_text_once_and_none_for_an_unscored_essay(most_at_once):
    model = Ruler(reads_context=False, tasks=[EMPATHY])
    model.most_at_once = most_at_once
    essays = ["¿Qué? No sé.", "?", "Oh no. I am sorry.", "Alone.", "Hi. Bye."]
    cells = model.predict(essays, explain=True)["pred_explanation"]
    moves = [cell and [part["empathy"] for part in json.loads(cell)] for cell in cells]
    assert moves == ["", "", [7, 11], [], [4, 4]]
    run = [text for batch in model.batches for text in batch]
    assert run == [*essays, "I am sorry.", "Oh no. ", "", "Bye.", "Hi. "]


@pytest.mark.parametrize("again", ["thread", "other"])
def test_context_holds_across_chunks_and_after_an_interruption(ruler, wassa, again):
    rows = pd.DataFrame({"text": [f"{row}x" + "x" * (row % 199) for row in range(700)]})
    rows = rows.assign(thread=rows.index % 7, other=rows.index % 3)
    rows.to_csv("turns.csv", index=False)
    ruler.stop_after = 1
    assert wassa("predict", "turns.csv", "--conversation-column", "thread").status != 0
    ruler.stop_after = None
    ran = wassa("predict", "turns.csv", "--conversation-column", again)
    assert ("Carrying on after row" in ran.err) == (again == "thread")
    lengths = rows["text"].str.len().groupby(rows[again])
    expected = np.column_stack([lengths.shift(back, fill_value=0) for back in range(3)])
    np.testing.assert_array_equal(pd.read_csv("turns.predictions.csv")[SCORES], expected)


def test_a_chat_log_is_read_as_conversations_unasked(ruler, wassa):
    ran = wassa("predict", CHATBOTS)
    scored = pd.read_csv("chatbots.predictions.csv")
    asked, answered = (scored[scored["role"] == it] for it in ("user", "assistant"))
    assert answered[SCORES[1]].tolist() == asked["text"].str.len().tolist()
    assert not asked[SCORES[1]].any()
    assert "looks like a conversation" not in ran.err


@pytest.mark.parametrize("command", [["predict"], ["evaluate"], ["compare", "--by", "thread"]])
@pytest.mark.parametrize(
    ("options", "reads_context", "message"),
    [
        (["--conversation-column", "thread"], False, "reads each text alone"),
        (["--context-column", "thread"], False, "--model replies"),
        (["--conversation-column", "thread", "--context-column", "text"], True, "Not both"),
        (["--context-column", "post"], True, "no column 'post'"),
        (["--context-column", "text", "--text-column", "Text"], True, "is both"),
    ],
)
def test_context_that_cannot_be_read_is_refused(
    ruler, wassa, command, options, reads_context, message
):
    ruler.reads_context = reads_context
    TURNS.to_csv("turns.csv", index=False)
    ran = wassa(*command, "turns.csv", *options)
    assert (ran.status, ruler.batches) == (2, [])
    assert message in " ".join(ran.err.split())


def test_context_needs_a_table_of_text():
    with pytest.raises(InputError, match="not a table"):
        Ruler().predict(["ok"], context_column="post")
    with pytest.raises(InputError, match="is a list"):
        Ruler().predict({"text": ["ok"], "post": [["a", "b"]]}, context_column="post")


@pytest.mark.parametrize(
    ("columns", "reads_context", "advice"),
    [
        (["conversation_id", "turn_id"], False, "--model replies --conversation-column 'conversa"),
        (["Dialogue ID", "Speaker"], False, "--model replies --conversation-column 'Dialogue ID'"),
        (["conv_id", "role"], True, "scored alone. --conversation-column 'conv_id'"),
        (["conversation_id", "speaker_id", "speaker_number", "essay_id"], False, None),
        (["conversation_id", "person_id"], False, None),
        (["role"], False, None),
    ],
)
def test_the_summary_spots_a_conversation(ruler, wassa, columns, reads_context, advice):
    ruler.reads_context = reads_context
    pd.DataFrame({"text": ["I see"], **dict.fromkeys(columns, 1)}).to_csv("in.csv", index=False)
    said = " ".join(wassa("predict", "in.csv").err.split())
    assert "Wrote 1 row" in said
    assert advice in said if advice else "conversation" not in said


def test_an_essay_model_scores_a_chat_log_and_points_to_replies(ruler, wassa):
    ruler.reads_context = False
    assert "use --model replies." in " ".join(wassa("predict", CHATBOTS).err.split())
    assert not pd.read_csv("chatbots.predictions.csv")[SCORES[1]].any()


@pytest.mark.parametrize("text", ["¿Qué tal?", "?"])
@pytest.mark.parametrize("task", [EMPATHY, TURN_TASKS[0]])
def test_the_summary_names_the_multilingual_model(ruler, wassa, text, task):
    ruler.tasks = {task.name: task}
    Path("in.csv").write_text(f"id,text\n1,I see\n2,{text}\n", "utf-8")
    said = " ".join(wassa("predict", "in.csv").err.split())
    assert ("--model multilingual" in said) == (text != "?")
    assert ("scores other things" in said) == (text != "?" and task != EMPATHY)


def test_the_turn_track_is_submitted_whole_and_evaluated(ruler, wassa):
    rows = pd.DataFrame({"conversation_id": 1, "text": ["x", "?", "xx", "¿y", "x", "xx"]})
    labels = [[1, 0, 0], [0.5, 1, 0.3], [2, 1, 1], [2.2, 1.3, 2.1], [1, 2, 2], [2, 1, 2]]
    rows[["Emotion", "EmotionalPolarity", "Empathy"]] = labels
    rows.to_csv("turns.csv", index=False)
    options = ["turns.csv", "--conversation-column", "conversation_id"]
    assert "Turns with no score: 2" in wassa("predict", *options, "--submission", "entry.zip").err
    assert pd.read_csv("turns.predictions.csv")[SCORES[0]].isna().sum() == 2
    with zipfile.ZipFile("entry.zip") as archive:
        assert archive.namelist() == ["predictions_CONVT.tsv"]
        Path("mine.tsv").write_bytes(archive.read("predictions_CONVT.tsv"))
    assert pd.read_csv("mine.tsv", sep="\t", header=None).to_numpy().tolist() == labels

    for source, count in [
        (["--predictions", "entry.zip"], 6),
        (["--predictions", "mine.tsv"], 6),
        (["--model", "ruler"], 4),
    ]:
        results = json.loads(wassa("evaluate", *options, *source, "--json").out)
        figures = [(results[it.name]["n"], results[it.name]["rmse"]) for it in TURN_TASKS]
        assert figures == [(count, 0)] * 3


def test_a_submission_of_mostly_stand_in_values_is_refused(ruler, wassa):
    Path("turns.csv").write_text("id,text\n1,?\n2,??\n3,I see\n", "utf-8")
    ran = wassa("predict", "turns.csv", "--submission", "entry.zip")
    assert (ran.status, Path("entry.zip").exists()) == (2, False)
    assert "2 of the 3 turns have no score" in ran.err


def test_evaluate_gives_context_only_to_the_side_that_reads_it():
    rows = pd.DataFrame({"post": ["x", "xx", ""], "text": "I see it", "polarity": [1, 2, 0]})
    results = wassa_tf.evaluate(rows, model=Ruler(False), against=Ruler(), context_column="post")
    rmse = results["comparison"]["polarity"]["rmse"]
    assert (rmse["a"], rmse["b"]) == (pytest.approx((5 / 3) ** 0.5), 0)


def test_compare_takes_one_role_and_the_other_still_gives_context(ruler, wassa):
    log = [json.loads(line) for line in CHATBOTS.read_text("utf-8").splitlines()]
    lengths = pd.DataFrame(
        [[it["bot"], *(len(m["content"]) for m in it["messages"])] for it in log]
    )
    means = lengths.groupby(0).mean()
    options = ["--by", "bot", "--where", "role=Assistant", "--json"]
    results = json.loads(wassa("compare", CHATBOTS, *options).out)
    for task, column in zip(TURN_TASKS, (2, 1), strict=False):
        found = [group["mean"] for group in results[task.name]["groups"]]
        assert found == pytest.approx(means[column].tolist())
    meta = results["_meta"]
    assert (meta["rows"], meta["writer_column"]) == (len(log), "conversation")

    wassa("predict", CHATBOTS, "-o", "scored.csv")
    again = json.loads(wassa("compare", "scored.csv", *options).out)
    assert again["intensity"]["groups"] == results["intensity"]["groups"]
    assert "every role" not in str(again["_meta"]["cautions"])
    assert "every role" in wassa("compare", "scored.csv", "--by", "bot").err
    ran = wassa("compare", "scored.csv", *options, "--conversation-column", "conversation")
    assert (ran.status, "has its scores already" in ran.err) == (2, True)


def test_where_takes_any_of_a_columns_values_and_is_reported():
    rows = pd.DataFrame({"wave": [1.0, 2.0, 3.0] * 8, "arm": [*"ab"] * 12, "pred_x": range(24)})
    results = wassa_tf.compare(rows, "arm", where={"wave": [1, "3"]}, report="report.html")
    kept = rows[rows["wave"] != 2].groupby("arm")["pred_x"].mean()
    assert [group["mean"] for group in results["x"]["groups"]] == pytest.approx(kept.tolist())
    assert "by arm, where wave is 1 or 3" in Path("report.html").read_text("utf-8")
    for where, message in [
        ({"wave": 4}, "never holds '4'.*'1', '2', '3'"),
        ({"year": 1}, "no column 'year'"),
        ({"wave": 1, "pred_x": 1}, "No row"),
    ]:
        with pytest.raises(InputError, match=message):
            wassa_tf.compare(rows, "arm", where=where)
