"""Training on filled sheets: their ratings become the labels of the file they were drawn from."""

from dataclasses import replace

import pandas as pd

from wassa_tf.corpora import releases
from wassa_tf.corpora.companions import frame_of
from wassa_tf.corpora.labels import requested_kinds
from wassa_tf.corpora.locating import Data, locate
from wassa_tf.corpora.model_labels import class_columns
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import FilledSheets
from wassa_tf.tables.cells import listed
from wassa_tf.tasks import Metrics, OneOf, Score, Task, kind_of_labels
from wassa_tf.training.options import Options


def with_ratings(options: Options, data: Data) -> tuple[Options, Data, dict[str, Metrics]]:
    """`options` and `data` as if the ratings were in the file, and each task's `Ratings.summary`.

    The sheets are those of the first file. For a task such as llm_envy, the rows that nobody rated
    still teach with the LLM's labels, but only people's ratings set the scale and the figures.
    """
    if data is None or options.label_column:
        raise InputError(
            "--ratings needs --data, the file it was drawn from, and no --label-column."
        )
    assert options.ratings is not None
    (first, *others), _ = locate(data)
    table = frame_of(first.source)
    sheets = FilledSheets(options.ratings, table, first.title)
    kinds = requested_kinds(options.task, sheets.names[:1])
    names = sheets.match(list(kinds))
    if unrated := [task for task in kinds if task not in names]:
        raise InputError(f"The sheets rate {listed(sheets.names)}, and not {listed(unrated)}.")

    tasks: list[str | Task] = []
    labels, summaries, scale = pd.DataFrame(index=table.index), {}, options.scale
    for task, request in kinds.items():
        ratings = sheets.ratings(names[task])
        kind = type(request) if isinstance(request, Task) else request
        kind = kind or (OneOf if class_columns(table, task) else None)  # classes can be codes
        kind = kind or (Score if ratings.scale else kind_of_labels(ratings.by_rater.stack()))
        are_scores = kind is Score and ratings.are_numbers
        labels[f"rated {task}"] = ratings.mean() if are_scores else ratings.majority()
        tasks.append(request if isinstance(request, Task) else f"{task}:{kind.kind}")
        summaries[task], scale = ratings.summary(), scale or ratings.scale

    is_rated = labels.notna().any(axis=1)
    first = replace(
        first,
        name=first.title,
        text_column=sheets.text_column,
        terms=first.terms or releases.terms_of(first.path),
    )
    columns = dict(zip(kinds, labels.columns, strict=True))
    # A reply is read with the turns before it, so those rows must stay.
    kept = is_rated | bool(options.conversation_column or first.conversation_column)
    studies = [replace(first, source=table.join(labels)[kept], label_columns=columns)]
    if any(task.startswith("llm_") and task in table for task in kinds) and not is_rated.all():
        name = f"the unrated rows of {first.title}"
        studies.append(replace(first, source=table[~is_rated], name=name, related=True))
    # PVG, the usual default, needs far more labels than a sheet holds.
    system = options.system or (None if options.start_from else "fast")
    options = replace(options, task=tasks, scale=scale, system=system)
    return options, [*studies, *others], summaries
