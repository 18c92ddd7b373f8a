"""The rows that a survey tool records while its owner tries the survey out."""

import numpy as np
import pandas as pd

from wassa_tf.tables.cells import folded
from wassa_tf.tables.columns import cells_of, find_column

# A column, the cells in it that mark a trial run, and a second column that the same tool writes.
# That one is needed where a study's own column could have the same name and values.
_MARKS = (
    # Qualtrics, exported as words and as codes.
    ("Status", ("survey preview", "survey test", "survey preview spam"), None),
    ("Status", ("offline survey preview", "preview spam"), None),
    ("Status", ("1", "2", "9", "17"), "RecordedDate"),
    ("DistributionChannel", ("preview", "test"), None),
    # SoSci Survey.
    ("MODE", ("pretest", "admin", "debug"), "QUESTNNR"),
    # Alchemer.
    ("Is Test Data", ("1", "true", "yes"), None),
)


def preview_rows(frame: pd.DataFrame) -> np.ndarray:
    """A mask of the rows that a survey tool marks as previews or tests, which no participant wrote.

    Args:
        frame: A table as the tool exported it, with or without scores.
    """
    rows = np.zeros(len(frame), bool)
    for name, marks, companion in _MARKS:
        column = find_column(frame.columns, name)
        if column and (companion is None or find_column(frame.columns, companion)):
            rows |= np.array([folded(cell) in marks for cell in cells_of(frame, column)], bool)
    return rows
