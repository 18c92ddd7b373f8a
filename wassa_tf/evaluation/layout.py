"""Results as tables of text, which the terminal and the HTML report both draw."""

from dataclasses import dataclass
from typing import Any

from wassa_tf.schema import SCORE_TASKS, TASKS

METRIC_NAMES = {
    "pearson": "Pearson r",
    "spearman": "Spearman",
    "ccc": "CCC",
    "rmse": "RMSE",
    "macro_f1": "macro F1",
    "accuracy": "accuracy",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "micro_f1": "micro F1",
    "micro_precision": "micro precision",
    "micro_recall": "micro recall",
    "coverage": "90% interval coverage",
}
UNDEFINED = "n/a"


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    labels: int = 1  # how many columns at the left hold names and not numbers


def number(value: float | None, sign: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{sign}z.3f}"


def span(interval: list[float] | None) -> str:
    return f"[{number(interval[0])}, {number(interval[1])}]" if interval else ""


def result_tables(results: dict[str, Any]) -> list[TextTable]:
    """The tables for what `measure`, `assess` or `summarise_seeds` returned, headline first."""
    if "all_rows" in results:
        seen = f"All rows, {results['seen_rows']:,} of them seen in training (optimistic)"
        tables = _figures(results, "Unseen writers") + _figures(results["all_rows"], seen)
    elif results.get("seen_rows"):
        tables = _figures(results, "Seen in training (optimistic)")
    elif "peak" in results:
        tables = _figures(results, f"Median of {results['runs']} runs")
    else:
        tables = _figures(results, "")
    if results.get("comparison"):
        tables.append(_comparison(results))
    if "peak" in results:
        tables += _figures(results["peak"], "Best of each metric (optimistic)")
    return tables


def _figures(results: dict[str, Any], title: str) -> list[TextTable]:
    tables: list[TextTable] = []
    for family in (SCORE_TASKS, ("emotion",)):
        tasks = {task: results[task] for task in family if task in results}
        if not tasks:
            continue
        rows = [
            [label, *(_cell(figures, name) for figures in tasks.values())]
            for name, label in METRIC_NAMES.items()
            if any(name in figures for figures in tasks.values())
        ]
        for name, label in (("n", "essays"), ("writers", "writers"), ("unscored", "not scored")):
            if any(figures.get(name) for figures in tasks.values()):
                rows.append([label, *(f"{figures.get(name, 0):,}" for figures in tasks.values())])
        note = ""
        if family == SCORE_TASKS and "average_pearson" in results:
            note = f"Average r of the two scores: {number(results['average_pearson'])}."
        tables.append(TextTable("" if tables else title, ["", *tasks], rows, note))
    return tables


def _cell(figures: dict[str, Any], name: str) -> str:
    return f"{number(figures.get(name))} {span(figures.get('intervals', {}).get(name))}".strip()


def _comparison(results: dict[str, Any]) -> TextTable:
    rows = []
    for task in TASKS:
        for name in ("pearson", "spearman", "ccc", "rmse", "macro_f1", "accuracy"):
            if pair := results["comparison"].get(task, {}).get(name):
                gap = f"{number(pair['difference'], '+')} {span(pair['interval'])}".strip()
                winner = pair["better"].upper() if pair["better"] else "unclear"
                sides = number(pair["a"]), number(pair["b"])
                rows.append([task, METRIC_NAMES[name], *sides, gap, winner])
    note = f"A is {results.get('evaluated', 'the first')}. B is {results.get('against', 'other')}."
    return TextTable("Paired comparison", ["", "", "A", "B", "A - B", "better"], rows, note, 2)


def audit_tables(results: dict[str, Any]) -> list[TextTable]:
    tables = []
    for task, details in results.get("audit", {}).items():
        names = ("rmse", "ccc") if task in SCORE_TASKS else ("accuracy", "macro_f1")
        header = ["", "group", "writers", "essays", *(METRIC_NAMES[name] for name in names)]
        rows = [
            [
                "" if position else detail,
                group["group"] + (" *" if group["too_small"] else ""),
                f"{group['writers']:,}",
                f"{group['n']:,}",
                *(_cell(group, name) for name in names),
                *([number(group["bias"], "+")] if task in SCORE_TASKS else []),
            ]
            for detail, groups in details.items()
            for position, group in enumerate(groups)
        ]
        note = "* Too few writers to draw a conclusion from."
        if task in SCORE_TASKS:
            header.append("bias")
            note += " Bias is the mean of predicted minus true."
        tables.append(TextTable(f"{task.capitalize()} by group", header, rows, note, 2))
    return tables


def has_intervals(results: dict[str, Any]) -> bool:
    return any(results.get(task, {}).get("intervals") for task in TASKS)
