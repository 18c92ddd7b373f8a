"""What `wassa label` recorded in a table about the labels that it added."""

import pandas as pd

from wassa_tf.tables.cells import parse_numbers, text_of


def constructs_in(table: pd.DataFrame) -> dict[str, str]:
    """For the name of each construct that `table` was labelled for, its name and hash."""
    identities = " ".join(_values(table, "llm_construct")).split()
    return {identity.partition("@")[0]: identity for identity in identities}


def source_of(table: pd.DataFrame, column: str) -> dict[str, str] | None:
    """The "llm" and the "construct" behind `table`'s `column`, or None if it is not an LLM's.

    "llm" is empty if the table does not say.
    """
    name = column.removeprefix("llm_")
    if name == column:
        return None
    recorded = constructs_in(table)
    # An item's or a class's column starts with its construct's name.
    owner = max((own for own in recorded if f"{name}_".startswith(f"{own}_")), key=len, default="")
    return {"llm": ", ".join(_values(table, "llm_model")), "construct": recorded.get(owner, name)}


def class_columns(table: pd.DataFrame, column: str) -> dict[str, str]:
    """If an LLM named classes in `table`'s `column`, each class's own column of 1s and 0s."""
    if not column.startswith("llm_") or column.removeprefix("llm_") not in constructs_in(table):
        return {}
    parts = [name for name in map(str, table.columns) if name.startswith(f"{column}_")]
    own = [name for name in parts if source_of(table, name) == source_of(table, column)]
    classes = {name.removeprefix(f"{column}_"): name for name in own}
    # Items have such columns too. They are named in words, and `column` then holds numbers.
    are_codes = all(name.removeprefix("minus_").isdecimal() for name in classes)
    return classes if are_codes or parse_numbers(table[column])[1].any() else {}


def _values(table: pd.DataFrame, column: str) -> list[str]:
    return list(filter(None, map(text_of, table[column].unique()))) if column in table else []
