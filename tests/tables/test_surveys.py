"""What survey and experiment tools export: their ids, previews, labels and stimuli."""

import pandas as pd
import pytest

from tests.tables.helpers import ABC, CASES, SAD, essays, grid
from wassa_tf.corpora.writers import find_writer_column
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import colliding_decimals
from wassa_tf.tables.columns import find_text_column
from wassa_tf.tables.previews import preview_rows
from wassa_tf.tables.reading import open_table

SURVEYS = CASES / "surveys"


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
