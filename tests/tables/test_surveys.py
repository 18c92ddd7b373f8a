"""What survey and experiment tools export: their ids, previews, labels and stimuli."""

import pandas as pd
import pytest

from tests.tables.helpers import ABC, CASES, SAD, essays, grid
from wassa_tf.corpora.groups import group_names
from wassa_tf.corpora.writers import find_writer_column
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import colliding_decimals
from wassa_tf.tables.columns import find_text_column
from wassa_tf.tables.previews import preview_rows
from wassa_tf.tables.reading import open_table

SURVEYS = CASES / "surveys"
ANSWERS = [SAD, "What a terrible thing to happen", "It left me cold"]


def test_an_answer_of_two_paragraphs_in_the_middle_column():
    first, second, third = essays(SURVEYS / "two-paragraphs.csv")
    assert [first, second, third] == [ABC[0], f"{ABC[1]}\n\nThat is all I have to say.", ABC[2]]


def test_soscis_row_of_labels():
    table = open_table(SURVEYS / "sosci.csv")
    assert table.rows == 12
    assert find_text_column(table.sample(), None, "x") == "TX01_01"
    assert table.column_labels["TX01_01"] == "Reaktion: [01]"


def test_labels_may_be_long_and_hold_numbers(saved):
    labels = "Number of the interview,The reaction of the reader to the story,Time on page 1"
    rows = grid(saved(f"CASE,A1,TIME1\n{labels}\n7,{SAD},30\n8,{SAD},41\n"))
    assert [row[0] for row in rows] == ["CASE", "7", "8"]


def test_a_text_column_of_stimuli_is_not_taken_for_the_answers():
    with pytest.raises(InputError, match=r"'text', 'textbox\.text'.*--text-column"):
        essays(SURVEYS / "psychopy.csv")
    with pytest.raises(InputError, match="'text', 'typed'"):
        find_text_column(pd.DataFrame({"text": SAD, "typed": ABC}), None, "x")
    assert find_text_column(pd.DataFrame({"text": ABC, "prompt": SAD}), None, "x") == "text"
    rated_twice = pd.DataFrame({"text": ABC * 2, "title": [essay[:30] for essay in ABC] * 2})
    assert find_text_column(rated_twice, None, "x") == "text"


@pytest.mark.parametrize(
    ("cells", "colliding"),
    [
        (["4.1", "4.2", "x", "4.10"], ["4.1", "4.10"]),
        (["4,10", 4.1], ["4,10", "4.1"]),
        (["1", "1.0", "1.00", "01"], []),
        (["4.1", " 4.1", "4,1", 4.1, None, ""], []),
        (["4.10", "4.20"], []),
    ],
)
def test_decimals_that_would_collide(cells, colliding):
    assert colliding_decimals(cells) == colliding


@pytest.mark.parametrize(
    ("columns", "previews"),
    [
        ({"Status": ["Survey Preview", "IP Address", "Survey Test"]}, [True, False, True]),
        ({"Status": [1.0, 0.0, None], "RecordedDate": "2024-01-01"}, [True, False, False]),
        ({"Distribution Channel": ["preview", "anonymous"]}, [True, False]),
        ({"MODE": ["pretest", "interview"], "QUESTNNR": "base"}, [True, False]),
        ({"status": [1, 2], "mode": ["pretest", "posttest"]}, [False, False]),
    ],
)
def test_previews_are_known_by_their_tools_marks(columns, previews):
    assert preview_rows(pd.DataFrame(columns)).tolist() == previews


@pytest.mark.parametrize(
    "name",
    ["subject_nr", "AnonParticipantID", "What is your Prolific ID?", "ID of participant", "VP-Nr."],
)
def test_a_writers_id_under_another_name(name):
    frame = pd.DataFrame({"ResponseId": ["a", "b", "c"], name: [1, 1, 2]})
    assert find_writer_column(frame, None, "x") == name


@pytest.mark.parametrize(
    "name", ["participant_group_id", "in_reply_to_user_id", "Participant Completion Code"]
)
def test_other_ids_are_not_the_writers(name):
    assert find_writer_column(pd.DataFrame({name: [1, 1, 2]}), None, "x") is None


def test_gorillas_private_id_is_taken_over_a_blinded_one():
    frame = open_table(SURVEYS / "gorilla.csv").frame()
    frame.insert(0, "Participant Public ID", "BLINDED")
    assert find_writer_column(frame, None, "x") == "Participant Private ID"


@pytest.mark.parametrize(
    ("names", "labels", "row"),
    [
        ("CASE,TX01", "Interview number,Your thoughts", "7{},{}"),
        ("id,essay,age", "Participant ID,Essay,Age in years", "7{},{},30"),
        ("id,Q1", "Respondent,How did you feel?", "R_{}abc,{}"),
        ("id,Q1,Q2", "ID,Describe your reaction in 300 characters.,Rating (1-7)", "7{},{},3"),
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_a_row_of_labels_in_a_narrow_table(saved, names, labels, row, count):
    rows = [row.format(number, essay) for number, essay in enumerate(ANSWERS[:count])]
    assert essays(saved("\n".join([names, labels, *rows]))) == ANSWERS[:count]


@pytest.mark.parametrize(
    "first",
    [
        "pilot,Those families have lost everything they owned.,twenty two,not sure",
        "test,I feel sad,old,some",
        "1,Awful,skipped,skipped",
    ],
)
def test_a_first_answer_with_words_for_its_numbers_is_kept(saved, first):
    rows = [f"{number},{essay},30,2" for number, essay in enumerate(ANSWERS)]
    assert len(essays(saved("\n".join(["id,answer,age,kids", first, *rows])))) == 4


@pytest.mark.parametrize(
    "columns",
    [
        {"text": ["story1.txt", "story2.txt", "story3.txt"], "answer": ABC},
        {"text": "", "answer": ABC},
        {"text": [SAD, SAD, "A man lost his home"], "answer.text": ABC},
        {"text": ABC[::-1], "box.text": ABC, "trials.thisN": [0, 1, 2]},
    ],
)
def test_stimuli_of_other_shapes(columns):
    with pytest.raises(InputError, match="more than one column of text"):
        find_text_column(pd.DataFrame(columns), None, "x")


def test_short_answers_beside_their_question_are_no_stimuli():
    frame = pd.DataFrame({"text": ["Sad", "Awful", "Sad"], "question": "How do you feel?"})
    assert find_text_column(frame, None, "x") == "text"


def test_short_records_are_taken_over_a_title(saved):
    export = '{"text": "Export", "data": [{"text": "So sad"}, {"text": "Awful"}]}'
    assert essays(saved(export, "a.json")) == ["So sad", "Awful"]


def test_redcaps_first_column_is_its_id_under_any_name():
    frame = pd.DataFrame({"study_id": [1, 1, 2], "redcap_event_name": ["t1", "t2", "t1"]})
    assert find_writer_column(frame, None, "x") == "study_id"
    assert find_writer_column(frame[["study_id"]], None, "x") is None


def test_the_codes_of_a_surveys_own_bands_are_not_years_or_dollars():
    groups = group_names(pd.DataFrame({"age": [1, 2], "income": [3, 12]}), published=False)
    assert groups[["age_group", "income_group"]].iloc[1].tolist() == ["code 2", "code 12"]
