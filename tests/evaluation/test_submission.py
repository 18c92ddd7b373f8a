import zipfile

import numpy as np
import pandas as pd
import pytest

from wassa_tf.errors import InputError
from wassa_tf.evaluation.submission import SubmissionWriter, read_submission
from wassa_tf.tasks import SHIPPED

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
