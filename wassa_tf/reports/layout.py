"""Results as tables of text, which the terminal and the HTML report both draw."""

from dataclasses import dataclass
from typing import Any

from wassa_tf.metrics.audit import audited_metrics
from wassa_tf.metrics.measures import tasks_of
from wassa_tf.tables.cells import listed
from wassa_tf.tasks import Score

METRIC_NAMES = {
    "pearson": "Pearson r",
    "spearman": "Spearman",
    "ccc": "CCC",
    "rmse": "RMSE",
    "macro_f1": "macro F1",
    "auc": "AUC",
    "accuracy": "accuracy",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "micro_f1": "micro F1",
    "micro_precision": "micro precision",
    "micro_recall": "micro recall",
    "micro_jaccard": "micro Jaccard",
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
        tables = _figures(
            results, "Unseen writers" if by_writer(results) else "Unseen essays"
        ) + _figures(results["all_rows"], seen)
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
    writers = {"writers": "writers"} if by_writer(results) else {}
    counts = {"n": "essays", **writers, "unscored": "not scored"}
    for are_scores in (True, False):
        names = [task.name for task in tasks_of(results) if isinstance(task, Score) == are_scores]
        tasks = {name: results[name] for name in names}
        if not tasks:
            continue
        rows = [
            [label, *(_cell(figures, name) for figures in tasks.values())]
            for name, label in METRIC_NAMES.items()
            if any(name in figures for figures in tasks.values())
        ]
        for name, label in counts.items():
            if any(figures.get(name) for figures in tasks.values()):
                rows.append([label, *(f"{figures.get(name, 0):,}" for figures in tasks.values())])
        note = " ".join(
            f"Never predicted for {name}: {listed(never, 8)}. Macro precision counts 0 for each, "
            "as the official scorer of 2023 does. That of 2022 counts 1."
            for name, figures in tasks.items()
            if (never := figures.get("never_predicted"))
        )
        if are_scores and "average_pearson" in results:
            note = f"Average r of the scores: {number(results['average_pearson'])}."
        tables.append(TextTable("" if tables else title, ["", *tasks], rows, note))
    return tables


def _cell(figures: dict[str, Any], name: str) -> str:
    return f"{number(figures.get(name))} {span(figures.get('intervals', {}).get(name))}".strip()


def _comparison(results: dict[str, Any]) -> TextTable:
    rows, undecided = [], "unclear" if _is_fair(results) else "not judged"
    for task, figures in results["comparison"].items():
        for name in ("pearson", "spearman", "ccc", "rmse", "macro_f1", "accuracy"):
            if pair := figures.get(name):
                gap = f"{number(pair['difference'], '+')} {span(pair['interval'])}".strip()
                winner = pair["better"].upper() if pair["better"] else undecided
                sides = number(pair["a"]), number(pair["b"])
                rows.append([task, METRIC_NAMES[name], f"{figures['n']:,}", *sides, gap, winner])
    note = "A is {a}. B is {b}. ".format_map(_sides(results)) + _rows_compared(results)
    header = ["", "", "essays", "A", "B", "A - B", "better"]
    return TextTable("Paired comparison", header, rows, note.strip(), 2)


def _sides(results: dict[str, Any]) -> dict[str, str]:
    return {"a": results.get("evaluated", "the first"), "b": results.get("against", "the other")}


def _is_fair(results: dict[str, Any]) -> bool:
    return results.get("compared", {}).get("fair", True)


def _rows_compared(results: dict[str, Any]) -> str:
    """Why a comparison leaves out the rows that it does, or why it names no winner."""
    compared = results.get("compared", {})
    seen = " and ".join(
        f"{name} was trained on {count:,} of the {compared['of']:,} essays or on their writers"
        for side, name in _sides(results).items()
        if (count := compared.get(f"seen_by_{side}"))
    )
    if not _is_fair(results):
        return f"No winner is named: {seen}, which leaves nothing fair to compare on."
    return seen and f"Only essays that are new to both are compared: {seen}."


def verdicts(results: dict[str, Any]) -> list[str]:
    """What the comparison in `results` shows, by each task's headline metric, and on which rows."""
    if "comparison" not in results:
        return []
    lines, sides = [], _sides(results)
    for task in tasks_of(results) if _is_fair(results) else ():
        if not (figures := results["comparison"].get(task.name)):
            lines.append(f"{heading(task.name)}: no essay can be compared.")
            continue
        metric = task.metric_names[0]
        pair = figures[metric]
        verdict = f"{sides[pair['better']]} is better" if pair["better"] else "no clear difference"
        if pair["interval"] is None:
            verdict = "no verdict, as the difference has no interval"
        first, second = ("b", "a") if pair["better"] == "b" else ("a", "b")
        of = f" of the {results['compared']['of']:,}" if "compared" in results else ""
        lines.append(
            f"{heading(task.name)}: {verdict} ({METRIC_NAMES[metric]} {number(pair[first])} "
            f"against {number(pair[second])}), on {figures['n']:,}{of} essays."
        )
    return [*lines, *filter(None, [_rows_compared(results)])]


def provenance(results: dict[str, Any]) -> str:
    """The models behind `results`, each with the hash of its weights, or "" if none is known."""
    models = results.get("models", {})
    names = {"evaluated": "Model", "against": "Rival"}
    return " ".join(f"{names[side]}: {', '.join(ids)}." for side, ids in models.items() if ids)


def audit_tables(results: dict[str, Any]) -> list[TextTable]:
    """For each task in `results`, a table of its figures by demographic group."""
    tables = []
    counts = {"writers": "writers", "n": "essays"} if by_writer(results) else {"n": "essays"}
    for task in tasks_of(results):
        if not (details := results.get("audit", {}).get(task.name)):
            continue
        names = audited_metrics(task)
        header = ["", "group", *counts.values(), *(METRIC_NAMES[name] for name in names)]
        rows = [
            [
                "" if position else detail,
                group["group"] + (" *" if group["too_small"] else ""),
                *(f"{group[name]:,}" for name in counts),
                *(_cell(group, name) for name in names),
                *([number(group["bias"], "+")] if isinstance(task, Score) else []),
            ]
            for detail, groups in details.items()
            for position, group in enumerate(groups)
        ]
        note = f"* Too few {header[2]} to draw a conclusion from."
        if isinstance(task, Score):
            header.append("bias")
            note += " Bias is the mean of predicted minus true."
        tables.append(TextTable(f"{heading(task.name)} by group", header, rows, note, 2))
    return tables


def heading(name: str) -> str:
    """`name` at the start of a line. Unlike `str.capitalize`, it leaves "PHQ_9" as it is."""
    return name[:1].upper() + name[1:]


def by_writer(results: dict[str, Any]) -> bool:
    """Whether it was known who wrote what, when `results` were measured."""
    return results.get("by_writer", True)


def interval_note(results: dict[str, Any]) -> str:
    """What the brackets in the tables of `results` hold, or "" if there are none."""
    if not any(results[task.name].get("intervals") for task in tasks_of(results)):
        return ""
    if by_writer(results):
        return "In brackets: 95% intervals, from resampling writers."
    return (
        "In brackets: 95% intervals, from resampling essays. Nothing says who wrote which, so "
        "they are too narrow if anyone wrote several."
    )
