"""The results as tables of text, which the terminal, the report and the page all draw."""

from wassa_tf.analysis.figures import META, estimates_in, scores_in
from wassa_tf.analysis.notes import rows_compared
from wassa_tf.reports.layout import UNDEFINED, TextTable
from wassa_tf.tasks import Figures

IN_SCORE_UNITS = (
    "These are in the score's own units, and not a questionnaire's. Scores are drawn towards the "
    "middle, so the writers' own ratings would usually differ by more, and a model can err more in "
    "one group than in another. Ratings for a random sample of the rows correct for both."
)
IF_RANDOM = (
    "These are on the labels' scale. They hold however biased the model is, provided that the "
    "labelled rows are a random sample."
)


def tables(results: Figures) -> list[TextTable]:
    """The corrected estimates if there are any, then the scores' own, then the rows behind them."""
    made = (
        _corrected(results),
        _differences(results),
        _worth(results),
        _groups(results),
        _answers(results),
    )
    return [table for table in made if table.rows]


def title(results: Figures) -> str:
    meta = results[META]
    where = f", where {rows_compared(meta)}" if meta["where"] else ""
    return f"{meta['data']}, by {meta['by']}{where}"


def score_name(name: str, figures: Figures) -> str:
    """ "Q4_emotion_joy" as "Q4 emotion: joy"."""
    prefix, unit = name.removesuffix(figures["output"]), figures["output"]
    task = figures["task"]
    shown = task if unit == task else f"{task}: {unit.removeprefix(f'{task}_')}"
    return f"{prefix[:-1]} {shown}".strip()


def contrast_name(entry: Figures, meta: Figures) -> str:
    if "groups" not in entry:
        return f"per unit of {meta['by']}"
    first, second = (meta["group_labels"][group] for group in entry["groups"])
    return f"{second} − {first}"


def figure(value: float | None, interval: list[float] | None = None, digits: int = 2) -> str:
    """With enough decimals to show the interval's width, as for a slope on income."""
    if value is None:
        return UNDEFINED
    if not interval:
        return f"{value:z.{digits}f}"
    while 0 < interval[1] - interval[0] < 5 * 10.0**-digits and digits < 8:
        digits += 1
    return f"{value:z.{digits}f} [{interval[0]:z.{digits}f}, {interval[1]:z.{digits}f}]"


def p_value(p: float | None) -> str:
    return UNDEFINED if p is None else "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def _estimates(results: Figures) -> list[tuple[list[str], Figures, Figures]]:
    """Each estimate, with the two cells that name it and the score that it belongs to."""
    return [
        ([score_name(name, figures), contrast_name(entry, results[META])], entry, figures)
        for name, figures in scores_in(results).items()
        for entry in estimates_in(figures)
    ]


def _digits(figures: Figures) -> int:
    return 2 if figures["kind"] == "score" else 3  # probabilities are small


def _with_interval(estimate: Figures, figures: Figures) -> str:
    return figure(estimate["difference"], estimate["interval"], _digits(figures))


def _differences(results: Figures) -> TextTable:
    meta = results[META]
    slope = meta["by_as"] == "slope"
    rows = [
        [
            *names,
            _with_interval(entry, figures),
            figure(entry["beta"]) if slope else figure(entry["d"], entry["d_interval"]),
            f"{entry['df']:.1f}",
            p_value(entry["p"]),
            p_value(entry["p_holm"]),
        ]
        for names, entry, figures in _estimates(results)
    ]
    effect = ["slope [95% CI]", "beta"] if slope else ["difference [95% CI]", "d [95% CI]"]
    note = IN_SCORE_UNITS + f" Holm's p allows for all {len(rows)} tests." * (len(rows) > 1)
    if any(figures["kind"] != "score" for figures in scores_in(results).values()):
        note += " A class is compared by its probability."
    heading = "Slopes of the scores" if slope else "Differences in the scores"
    if meta["controls"]:
        heading += f", controlling for {', '.join(meta['controls'])}"
    return TextTable(heading, ["score", "contrast", *effect, "df", "p", "Holm's p"], rows, note, 2)


def _corrected(results: Figures) -> TextTable:
    rows = [
        [
            *names,
            _with_interval(corrected, figures),
            _with_interval(corrected["labels_alone"], figures),
            p_value(corrected["p"]),
            p_value(corrected["p_holm"]),
        ]
        for names, entry, figures in _estimates(results)
        if (corrected := entry.get("corrected"))
    ]
    header = ["score", "contrast", "corrected [95% CI]", "from the labels alone", "p", "Holm's p"]
    return TextTable("Corrected estimates", header, rows, IF_RANDOM, 2)


def _worth(results: Figures) -> TextTable:
    rows = []
    for names, entry, figures in _estimates(results):
        if corrected := entry.get("corrected"):
            margin = corrected["interval"][1] - corrected["difference"]
            more = corrected["with_more_labels"]
            rows.append(
                [
                    *names,
                    figure(figures["labels"]["r"], figures["labels"]["r_interval"]),
                    f"{corrected['labels']:,}",
                    f"{corrected['worth_labels']:,}",
                    f"±{margin:.2g}",
                    ", ".join(f"±{it['margin']:.2g} with {it['labels']:,}" for it in more),
                ]
            )
    header = [
        "score",
        "contrast",
        "model's r [95% CI]",
        "labels",
        "worth about",
        "margin",
        "with more",
    ]
    note = (
        "r is between the scores and the labels of this sample. With the scores' help, the labels "
        "are worth more than their number. The margins with more labels are projections."
    )
    return TextTable("What the labels buy", header, rows, note, 2)


def _groups(results: Figures) -> TextTable:
    meta = results[META]
    rows = [
        [
            "" if number else score_name(name, figures),
            meta["group_labels"][group["group"]],
            f"{group['n']:,}",
            f"{group['writers']:,}",
            *([figure(group["mean"], None, _digits(figures))] if meta["controls"] else []),
            figure(group["adjusted_mean"], group["interval"], _digits(figures)),
            figure(group["sd"], None, _digits(figures)),
        ]
        for name, figures in scores_in(results).items()
        for number, group in enumerate(figures["groups"])
    ]
    means = ["mean", "adjusted [95% CI]"] if meta["controls"] else ["mean [95% CI]"]
    return TextTable("Groups", ["score", "group", "answers", "writers", *means, "SD"], rows, "", 2)


def _answers(results: Figures) -> TextTable:
    meta = results[META]
    rows = [
        [
            "" if number else question["text_column"] or question["prefix"][:-1] or "text",
            meta["group_labels"].get(group["group"], group["group"]),
            *(f"{group[count]:,}" for count in ("rows", "unscored", "unfamiliar")),
            figure(group["mean_words"], digits=1),
        ]
        for question in meta["questions"]
        for number, group in enumerate(question["answers"])
    ]
    header = ["question", "group", "rows", "not scored", "unfamiliar", "mean words"]
    note = (
        "Unfamiliar answers are unlike any text that the model was checked on. They are included."
    )
    return TextTable("Answers", header, rows, note, 2)
