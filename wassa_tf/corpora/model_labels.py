"""What `wassa label` recorded in a table about the labels that it added."""

import pandas as pd

from wassa_tf.tables.columns import essays_of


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


def _values(table: pd.DataFrame, column: str) -> list[str]:
    return list(filter(None, dict.fromkeys(essays_of(table, column)))) if column in table else []
