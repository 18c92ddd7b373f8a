"""From a file of essays to the same file with an LLM's labels."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.labelling.endpoint import Endpoint
from wassa_tf.labelling.labeller import added_columns, label_essays
from wassa_tf.labelling.prompts import Prompt
from wassa_tf.tables.columns import essays_of, find_text_column
from wassa_tf.tables.reading import open_table


def label_table(
    path: Path,
    endpoint: Endpoint,
    prompts: Sequence[Prompt],
    *,
    out: Path | None = None,
    text_column: str | None = None,
    run: int = 1,
    force: bool = False,
) -> tuple[pd.DataFrame, Path]:
    """Write the table with its labels, and return the added columns and where they went."""
    with open_table(path) as table:
        frame = table.frame()
        column = find_text_column(frame, text_column, table.name)
        _refuse_taken_columns(frame, prompts, table.name)
        # A second run is for comparing with the first, so it must not replace it.
        default = Path(f"{table.stem}.labelled{'' if run == 1 else f'-{run}'}.csv")
        destination = Destinations([table], force).table(
            out or default, table, [column], chosen=bool(out)
        )
        labels = label_essays(essays_of(frame, column), endpoint, prompts, run)
        destination.write_table([pd.concat([frame, labels.set_axis(frame.index)], axis=1)])
    return labels, destination.path


def _refuse_taken_columns(frame: pd.DataFrame, prompts: Sequence[Prompt], source: str) -> None:
    added = pd.Index(added_columns(prompts))
    if added.has_duplicates:
        raise InputError(f"Two constructs would fill {added[added.duplicated()][0]}. Rename one.")
    if taken := [name for name in added if name in frame.columns]:
        raise InputError(
            f"{source} already has a column {taken[0]}. Label the original file instead: "
            "--construct may be repeated, --task may be all, and cached labels cost nothing."
        )
