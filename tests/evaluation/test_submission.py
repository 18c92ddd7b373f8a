import zipfile

import numpy as np
import pandas as pd
import pytest

from wassa_tf.errors import InputError
from wassa_tf.scoring.submission import SubmissionWriter, read_submission
from wassa_tf.tasks import SHIPPED, Score, SeveralOf

CHUNK = pd.DataFrame(
    {"pred_empathy": [1.5, 7.0], "pred_distress": [2.25, 3.0], "pred_emotion": ["joy", "fear"]}
)


def test_a_submission_is_a_flat_zip_of_headerless_files(tmp_path):
    writer = SubmissionWriter(SHIPPED.values())
    writer.add(CHUNK[:1])
    writer.add(CHUNK[1:])
    writer.write(tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "predictions_EMP.tsv": b"1.5\t2.25\n7.0\t3.0\n",
            "predictions_EMO.tsv": b"joy\nfear\n",
        }
    assert read_submission(tmp_path / "out.zip").equals(CHUNK.astype(str))


JOINED = pd.DataFrame(
    {
        "pred_emotion": ["hope/sadness", "hope"],
        "pred_emotion_hope": 0.9,
        "pred_emotion_joy": [0.1, 0.3],
        "pred_emotion_sadness": [0.8, 0.1],
    }
)
SEVERAL = SeveralOf("emotion", ("hope", "joy", "sadness"))


@pytest.mark.parametrize(
    "task, chunk, expected",
    [
        (SEVERAL, JOINED, ["Hope/Sadness", "Hope"]),
        (SHIPPED["emotion"], CHUNK.assign(essay_id=1, speaker_id=1), ["Joy", "Fear"]),
        (SEVERAL, JOINED.assign(message_id=1, response_id=1), ["sadness", "joy"]),
    ],
)
def test_emotions_are_written_as_their_year_has_them(tmp_path, task, chunk, expected):
    writer = SubmissionWriter([task])
    writer.add(chunk)
    writer.write(tmp_path / "out.zip")
    assert read_submission(tmp_path / "out.zip")["pred_emotion"].tolist() == expected


@pytest.mark.parametrize(
    "content, first_row",
    [("1.5\t2\tjoy\n3\t4\tfear\n", ["1.5", "2"]), ("Hope\t0.9\nJoy\t0.4\n", ["Hope"])],
)
def test_extra_columns_are_ignored(tmp_path, content, first_row):
    (tmp_path / "a.tsv").write_text(content, "utf-8")
    assert read_submission(tmp_path / "a.tsv").iloc[0].tolist() == first_row


def test_a_model_of_other_tasks_is_refused_before_any_scoring():
    with pytest.raises(InputError, match="predicts worry"):
        SubmissionWriter([Score("worry")])


def test_an_unscored_row_is_named_and_never_invented():
    writer = SubmissionWriter(SHIPPED.values())
    writer.add(CHUNK)
    with pytest.raises(InputError, match=r"Row 4 .*no words"):
        writer.add(CHUNK.assign(pred_distress=[1, np.nan], pred_note=["", "not scored: no words"]))


def test_one_score_is_not_enough():
    with pytest.raises(InputError, match="no pred_distress"):
        SubmissionWriter([SHIPPED["empathy"]])


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.zip", "not a zip", "cannot be read as a zip"),
        ("a.tsv", "1\t2\n3\n", "Line 2"),
        ("a.tsv", "joy\n\nfear\n", "Line 2"),
    ],
)
def test_a_broken_submission_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_submission(tmp_path / name)
