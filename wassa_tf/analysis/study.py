"""A table read as a study: its rows, factors, controls, writers and stimuli. No score is needed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from wassa_tf.analysis import units
from wassa_tf.analysis.variables import Variable, read_variable, rows_where
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import folded, listed, quoted, text_of
from wassa_tf.tables.columns import cells_of, find_column, requested_column
from wassa_tf.tables.previews import preview_rows
from wassa_tf.tasks import Figures

LENGTH = "length"
MOST_GROUPS = 20
MOST_CELLS = 100
MOST_CONTROL_GROUPS = 100


@dataclass(frozen=True)
class Study:
    source: str  # the table's name, for messages
    rows: np.ndarray  # a mask of the table's rows that are in it. All the rest is about these.
    frame: pd.DataFrame
    by: list[Variable]
    controls: list[Variable]
    controls_length: bool
    controls_writers: bool
    writers: np.ndarray
    stimuli: np.ndarray | None
    description: Figures  # for the results' _meta


def read_study(
    table: pd.DataFrame,
    source: str,
    by: Sequence[str],
    conversation_column: str | None,
    *,
    where: Mapping[str, object] | None = None,
    controls: Sequence[str] = (),
    by_as: str | Mapping[str, str] | None = None,
    reference: Mapping[str, object] | None = None,
    writer_column: str | None = None,
    stimulus_column: str | None = None,
) -> Study:
    """Refuses all that can be refused before scoring. `compare` describes the arguments."""
    column = partial(requested_column, table.columns, source=source)
    where, reference = where or {}, reference or {}
    factors = [column(name, "--by") for name in by]
    if not 1 <= len(set(factors)) == len(factors) <= 2:
        raise InputError(f"--by names {listed(factors) or 'nothing'}. Give one or two columns.")
    by_length = find_column(table.columns, LENGTH) is None and LENGTH in map(folded, controls)
    named = [name for name in controls if not by_length or folded(name) != LENGTH]
    held = list(dict.fromkeys(column(name, "--control") for name in named))
    if both := [name for name in held if name in factors]:
        raise InputError(f"{listed(both)} is given to both --by and --control. Leave one out.")
    conditions = {column(name, "--where"): _values(given) for name, given in where.items()}
    firsts = {column(name, "--reference"): text_of(group) for name, group in reference.items()}
    if unused := [name for name in firsts if name not in factors]:
        raise InputError(f"--reference names {listed(unused)}. Give it a column of --by.")
    if isinstance(by_as, Mapping):
        kinds = {column(name, "--by-as"): kind for name, kind in by_as.items()}
    else:
        kinds = dict.fromkeys(factors, by_as) if by_as else {}
    if unused := [name for name in kinds if name not in (*factors, *held)]:
        raise InputError(f"--by-as names {listed(unused)}. Give it a column of --by or --control.")

    chats = conversation_column or ("conversation" if is_from_chat_log(table.columns) else None)
    given = writer_column is not None
    writer_column, writers = units.read_writers(
        table, writer_column, source, None if chats in factors else chats
    )
    table, carried = _filled_in(table, [*factors, *held, *conditions], writers)
    rows = rows_where(table, conditions, source)
    previews = rows & preview_rows(table)
    if (rows & ~previews).any():  # with nothing but previews, the user is trying the analysis out
        rows &= ~previews
    frame, writers = table[rows], writers[rows]

    def read(name: str) -> Variable:
        variable = read_variable(frame, name, source, kinds.get(name))
        return variable.starting_with(firsts[name], source) if name in firsts else variable

    if by_as == "slope" and len(factors) > 1:  # which a factor that holds words cannot mean
        guessed = [read_variable(frame, name, source) for name in factors]
        kinds = {one.name: by_as for one in guessed if one.coded or not one.groups}
    variables = [read(name) for name in factors]
    covariates = [read(name) for name in held if name != writer_column]
    _check_variables(variables, covariates, source)
    if writer_column and not given:
        for variable in variables:
            units.check_ids_do_not_restart(frame, writer_column, writers, variable, source)
    asked = stimulus_column
    stimulus_column, stimuli = units.read_stimuli(frame, asked, writers, source)
    taken = {writer_column, *factors, *held}
    possible = (
        [] if asked or stimulus_column else units.possible_stimuli(frame, taken, variables, writers)
    )
    meta = {
        "data": source,
        "rows": len(frame),
        "where": conditions,
        "previews": int(previews.sum()),
        "previews_left_out": not (rows & previews).any(),
        "mixed_roles": _mixed_roles(frame, [*factors, *conditions, *held]),
        "by": " × ".join(factors),
        "by_as": "groups" if any(variable.groups for variable in variables) else "slope",
        "factors": [_describe(variable, variable.name in kinds) for variable in variables],
        "controls": {one.name: "groups" if one.groups else "slope" for one in covariates}
        | ({LENGTH: "slope"} if by_length else {}),
        "covariates": [_describe(variable, variable.name in kinds) for variable in covariates],
        "carried": carried,
        "writer_column": writer_column,
        "writer_column_given": given,
        "stimulus_column": stimulus_column,
        "possible_stimulus_columns": list(possible),
    }
    by_writer = writer_column in held
    return Study(
        source, rows, frame, variables, covariates, by_length, by_writer, writers, stimuli, meta
    )


def _check_variables(by: Sequence[Variable], controls: Sequence[Variable], source: str) -> None:
    """Refuse what no scores could put right, before any are computed."""
    for factor in by:
        if len(np.unique(factor.values[factor.present])) < 2:
            found = f"only {listed(factor.groups)}" if factor.groups else "no two different values"
            raise InputError(
                f"{source}, column {quoted(factor.name)} has {found}. Choose a column with two "
                f"groups or more. {' '.join(factor.notices)}".strip()
            )
    for variables, most in (by, MOST_GROUPS), (controls, MOST_CONTROL_GROUPS):
        for variable in variables:
            name = variable.name
            if len(variable.groups) > most:
                raise InputError(
                    f"{source}, column {quoted(name)} has {len(variable.groups):,} different "
                    f"values, over the limit of {most}: {listed(variable.groups, 4)}. Choose "
                    "another column, or merge some of its values. If they are amounts, give "
                    f"--by-as {name}=slope, and if they are people, --writer-column {name}."
                )
            if not variable.present.any():
                raise InputError(f"{source}, column {quoted(name)} is empty. Choose another.")
    if (cells := np.prod([len(factor.groups) for factor in by])) > MOST_CELLS:
        raise InputError(
            f"In {source}, {listed(factor.name for factor in by)} make {cells} combinations, over "
            f"the limit of {MOST_CELLS}. Merge some values, or take some with --where."
        )


def _values(given: object) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [text_of(value) for value in several]


def _filled_in(
    table: pd.DataFrame, columns: Sequence[str], writers: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """Tools such as REDCap give a writer's group only once. This also names the columns filled."""
    carried = []
    for name in dict.fromkeys(columns) if writers.max() + 1 < len(table) else ():
        if (cells := units.carried_within_writers(cells_of(table, name), writers)) is not None:
            table = table.copy(deep=False)
            table.isetitem(list(map(str, table.columns)).index(name), cells)
            carried.append(name)
    return table, carried


def _describe(variable: Variable, kind_given: bool) -> Figures:
    values = variable.values[variable.present]
    spread = 0 if variable.groups else values.std()
    return {
        "name": variable.name,
        "as": "groups" if variable.groups else "slope",
        "as_given": kind_given,
        "labels": variable.shown,
        "values": len(np.unique(values)),
        "may_be_codes": variable.coded and not variable.value_labels
        if variable.groups
        else bool((values % 1 == 0).all()),
        "is_time": variable.is_time,
        # A slope on income is shown for 10,000 of it, as for one unit it would round to nothing.
        "step": 10 ** int(np.log10(spread)) if spread >= 100 else 1,
        "reference": variable.reference,
        "notices": list(variable.notices),
    }


def is_from_chat_log(columns: Iterable[str]) -> bool:
    """Whether these include a chat log's, which stay when `predict` writes one as a table."""
    return {"conversation", "turn", "role"} <= set(columns)


def _mixed_roles(frame: pd.DataFrame, in_design: Sequence[str]) -> list[str]:
    """The roles of a chat log's turns, if there are several and nothing tells them apart."""
    if "role" in in_design or not is_from_chat_log(frame.columns):
        return []
    roles = sorted(set(map(text_of, cells_of(frame, "role").tolist())) - {""})
    return roles if len(roles) > 1 else []
