"""The check's results as one table of text, for the terminal and for a model's card."""

from wassa_tf.behaviour.checking.results import HIGHER_IS_BETTER
from wassa_tf.tasks import Metrics

_HEADER = (
    *("task", "kind", "measure", "value", "limit", "result"),
    *("mean absolute", "failure rate", "unscored"),
)
_VERDICTS = {True: "pass", False: "FAIL", None: ""}
_SHARES = ("order", "preference", "accuracy", "label changes")


def check_table(results: Metrics) -> tuple[list[str], list[list[str]]]:
    """The header and the rows for `results`, which `check_results` or `check` gave."""
    rows = [
        [task, kind, *_cells(figures)]
        for task, kinds in results["tasks"].items()
        for kind, figures in kinds.items()
    ]
    return list(_HEADER), rows


def _cells(figures: Metrics) -> list[str]:
    measure, limit = figures["measure"], figures["limit"]
    form = ".0%" if measure in _SHARES else "z.3f"
    return [
        measure,
        _written(figures["value"], form),
        "" if limit is None else f"{'>' if measure in HIGHER_IS_BETTER else '<='} {limit:{form}}",
        _VERDICTS[figures["passed"]],
        _written(figures["mean_absolute_change"], ".3f") if measure == "drift" else "",
        _written(figures["failure_rate"], ".0%"),
        str(figures["unscored"]),
    ]


def _written(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)
