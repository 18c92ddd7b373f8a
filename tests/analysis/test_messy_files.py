from pathlib import Path

import pytest

import wassa_tf


@pytest.mark.parametrize("code", ["-99", "-9", -999.0])
def test_a_missing_code_among_named_groups_is_no_group(study, code):
    study["condition"] = study["condition"].astype(object).mask(study.index < 6, code)
    results = wassa_tf.compare(study, "condition")
    assert [it["groups"] for it in results["empathy"]["contrasts"]] == [["control", "treated"]]
    assert results["_meta"]["questions"][0]["left_out"] == {"no value for condition": 6}


def test_rows_with_a_missing_code_for_an_id_are_not_one_writer(study):
    unknown = study.index % 10 == 0
    coded, empty = (
        wassa_tf.compare(study.assign(participant=study.participant.mask(unknown, it)), "condition")
        for it in ("-99", "")
    )
    assert coded == empty


def test_the_turns_of_a_scored_chat_log_are_clustered_by_conversation(study):
    turns = study.rename(columns={"participant": "conversation"})
    results = wassa_tf.compare(turns.assign(turn=study.index % 2, role="assistant"), "condition")
    assert results["_meta"]["writer_column"] == "conversation"
    assert results["empathy"] == wassa_tf.compare(study, "condition")["empathy"]


def test_the_methods_say_which_question_was_corrected(study, tmp_path):
    questions = study[["participant", "condition"]].assign(
        rating=study.rating[::2],
        Q4_pred_empathy=study.pred_empathy,
        Q7_pred_empathy=study.pred_empathy,
    )
    report = Path(tmp_path, "report.html")
    wassa_tf.compare(questions, "condition", labels={"Q4_empathy": "rating"}, report=report)
    page = report.read_text(encoding="utf-8")
    assert "with the Q4_empathy score" in page and "with the Q7_empathy score" not in page
