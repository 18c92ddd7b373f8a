"""What every recipe does with a trained model: keep its predictions, and add to its card."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from wassa_tf.behaviour.checking import check_results, check_rows
from wassa_tf.files import atomic_file
from wassa_tf.models.folder import read_model, update_model
from wassa_tf.models.scorer import restore_head
from wassa_tf.schema import CONTEXT_COLUMNS
from wassa_tf.systems.head import Head
from wassa_tf.tasks import Metrics
from wassa_tf.training import fitting
from wassa_tf.training.card import write_card
from wassa_tf.training.plan import Plan
from wassa_tf.training.run import run

Row = list[str]  # of a card's table: what was measured, and then the figures


def kept(path: Path, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table at `path`. If no earlier run left it there, `make` gives it."""
    if not path.exists():
        table = make()
        with atomic_file(path) as draft:
            table.to_parquet(draft)
    return pd.read_parquet(path)


def trained(plan: Plan, work: Path) -> Path:
    """The folder in `work` of the model that `plan` gives, trained unless it is there."""
    if not (folder := work / "model").exists():
        run(plan, folder)
    update_model(folder, config={"custom": False})  # `pred_model` then gives its bare name
    return folder


def saved_heads(plan: Plan, folder: Path) -> list[Head]:
    """The heads of the model in `folder`, which `plan` trained."""
    model, precision = read_model(folder), fitting.encoders_for(plan).precision
    return [
        restore_head(spec, model.arrays(str(number)), precision)
        for number, spec in enumerate(model.heads)
    ]


def predict_texts(plan: Plan, heads: Sequence[Head], texts: Sequence[str]) -> pd.DataFrame:
    """What `plan`'s `heads` give `texts`, through the feature cache."""
    return fitting.predict(plan, heads, pd.DataFrame({"essay": list(texts)}))


def checked(plan: Plan, heads: Sequence[Head]) -> Metrics:
    """The results of `wassa check` for `plan`'s `heads`."""
    rows = check_rows(plan.tasks).rename(columns={"text": "essay", "message": CONTEXT_COLUMNS[0]})
    return check_results(fitting.predict(plan, heads, rows), plan.tasks)


def add_to_card(folder: Path, **figures: object) -> None:
    """Add `figures` to the metrics of the model in `folder`, and write its card again."""
    write_card(update_model(folder, metrics=figures))


def joined(values: Sequence[float], digits: int = 3) -> str:
    """`values` with so many `digits`, as the manual writes them: ".467 / .523"."""
    return " / ".join(
        f"{value:z.{digits}f}".replace("0.", ".", int(abs(value) < 1)) for value in values
    )


def percentages(values: Sequence[float]) -> str:
    """`values`, which are shares, as "93% / 94%"."""
    return " / ".join(f"{value:.0%}" for value in values)
