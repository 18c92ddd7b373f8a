"""The results as tables of text, which the terminal, the report and the page all draw."""

from wassa_tf.analysis.figures import META, corrections_in, estimates_in, scores_in
from wassa_tf.analysis.notes import rows_compared
from wassa_tf.analysis.questions import FLAGS
from wassa_tf.reports.layout import UNDEFINED, TextTable
from wassa_tf.tasks import Figures

IN_SCORE_UNITS = (
    "These are in the score's own units, and not a questionnaire's. Scores are drawn towards the "
    "middle, so the writers' own ratings would usually differ by more, and a model can err more in "
    "one group than in another. Ratings for a random sample of the rows correct for both."
)
IF_RANDOM = (
    "These are on the labels' scale. They hold however biased the model is, provided that the "
    "labelled rows are a random sample. Nothing in the data can confirm that: if writers chose "
    "whether to give a rating, these may be biased."
)


def tables(results: Figures) -> list[TextTable]:
    """The corrected estimates if there are any, then the scores' own, then the rows behind them."""
    made = (
        _effects(results, corrected=True),
        _corrected(results),
        _effects(results, corrected=False),
        _differences(results),
        _worth(results),
        _groups(results),
        _reliability(results),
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
    """Of a contrast, a slope or an effect. A simple effect ends with where it was taken."""
    labels = {factor["name"]: factor["labels"] for factor in meta["factors"]}
    term = entry["term"]
    if "groups" in entry:
        first, second = (labels[term][group] for group in entry["groups"])
        is_main_effect = len(labels) > 1 and "at" not in entry
        name = f"{term}: " * is_main_effect + f"{second} − {first}"
    elif term in labels:
        name = term if labels[term] else f"per unit of {term}"
    else:
        name = meta["by"]
    for other, value in entry.get("at", {}).items():
        name += f", {other} = {labels[other].get(value) or format(value, '.4g')}"
    return name


def shown_groups(groups: list[Figures], meta: Figures) -> list[Figures]:
    """In the order for display. The results keep the order that sets each difference's sign."""
    order = list(meta["group_labels"])
    return sorted(groups, key=lambda group: order.index(group["group"]))


def has_overall_tests(results: Figures) -> bool:
    """Whether the effects say more than the contrasts do."""
    return any(len(estimates_in(figures)) > 1 for figures in scores_in(results).values())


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
    meta = results[META]
    places = {factor["name"]: list(factor["labels"]) for factor in meta["factors"]}

    def order(entry: Figures) -> tuple[int, list[int], list[int]]:
        at = [places[name].index(one) for name, one in entry.get("at", {}).items() if places[name]]
        pair = sorted(map(places[entry["term"]].index, entry.get("groups", ())))
        return list(places).index(entry["term"]), at, pair

    return [
        ([score_name(name, figures), contrast_name(entry, meta)], entry, figures)
        for name, figures in scores_in(results).items()
        for entry in sorted(estimates_in(figures), key=order)
    ]


def _digits(figures: Figures) -> int:
    return 2 if figures["kind"] == "score" else 3  # probabilities are small


def _with_interval(estimate: Figures, figures: Figures) -> str:
    return figure(estimate["difference"], estimate["interval"], _digits(figures))


def _effects(results: Figures, corrected: bool) -> TextTable:
    meta, rows = results[META], []
    for name, figures in scores_in(results).items() if has_overall_tests(results) else ():
        for effect in figures["effects"]:
            for test in corrections_in([effect]) if corrected else [effect]:
                single = "difference" in test
                rows.append(
                    [
                        score_name(name, figures),
                        contrast_name(effect, meta),
                        _with_interval(test, figures) if single else "",
                        figure(test["f"]),
                        f"{effect['df_effect']}, {test['df']:.1f}",
                        p_value(test["p"]),
                        p_value(test["p_holm"]),
                    ]
                )
    header = ["score", "effect", "difference [95% CI]", "F", "df", "p", "Holm's p"]
    heading, note = "Overall tests", "Each tests whether any of the groups differ."
    if len(meta["factors"]) > 1:
        first, second = (factor["name"] for factor in meta["factors"])
        heading = "Main effects and the interaction"
        note = (
            "Each main effect is averaged over the other factor. The interaction is how much the "
            f"effect of {second} changes with {first}, in the direction of each main effect."
        )
    if not any(row[2] for row in rows):
        header, rows = [*header[:2], *header[3:]], [[*row[:2], *row[3:]] for row in rows]
    return TextTable(heading + ", corrected" * corrected, header, rows, note, 2)


def _differences(results: Figures) -> TextTable:
    meta = results[META]
    slope = meta["by_as"] == "slope"
    rows = [
        [
            *names,
            _with_interval(entry, figures),
            figure(entry["beta"]) if "beta" in entry else figure(entry["d"], entry["d_interval"]),
            f"{entry['df']:.1f}",
            p_value(entry["p"]),
            p_value(entry["p_holm"]),
        ]
        for names, entry, figures in _estimates(results)
    ]
    effect = ["slope [95% CI]", "beta"] if slope else ["difference [95% CI]", "d [95% CI]"]
    if not slope and any(factor["as"] == "slope" for factor in meta["factors"]):
        effect = ["difference or slope [95% CI]", "d [95% CI] or beta"]
    own_columns = all(question["score_column"] for question in meta["questions"])
    note = "These are in the column's own units." if own_columns else IN_SCORE_UNITS
    note += f" Holm's p allows for all {len(rows)} tests." * (len(rows) > 1)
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
                    ", ".join(f"±{one['margin']:.2g} with {one['labels']:,}" for one in more),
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


def means_are_adjusted(results: Figures) -> bool:
    """For controls, for writers' numbers of answers, or for who dropped out."""
    groups = (group for figures in scores_in(results).values() for group in figures["groups"])
    return any(abs(group["mean"] - group["adjusted_mean"]) > 1e-6 for group in groups)


def _groups(results: Figures) -> TextTable:
    meta, adjusted = results[META], means_are_adjusted(results)
    rows = [
        [
            "" if number else score_name(name, figures),
            meta["group_labels"][group["group"]],
            f"{group['n']:,}",
            f"{group['writers']:,}",
            *([figure(group["mean"], None, _digits(figures))] if adjusted else []),
            figure(group["adjusted_mean"], group["interval"], _digits(figures)),
            figure(group["sd"], None, _digits(figures)),
        ]
        for name, figures in scores_in(results).items()
        for number, group in enumerate(shown_groups(figures["groups"], meta))
    ]
    means = ["mean", "adjusted [95% CI]"] if adjusted else ["mean [95% CI]"]
    return TextTable("Groups", ["score", "group", "answers", "writers", *means, "SD"], rows, "", 2)


def _reliability(results: Figures) -> TextTable:
    rows = [
        [
            score_name(name, figures),
            figure(figures["icc"]),
            figure(figures["answers_each"], digits=1),
            figure(figures["reliability"]),
        ]
        for name, figures in scores_in(results).items()
        if "icc" in figures
    ]
    header = ["score", "intraclass correlation", "answers each", "reliability of a writer's mean"]
    note = "The intraclass correlation is the writers' share of the variance within conditions."
    return TextTable("Repeated answers", header, rows, note)


def _answers(results: Figures) -> TextTable:
    def name(question: Figures) -> str:
        return (
            question["score_column"] or question["text_column"] or question["prefix"][:-1] or "text"
        )

    meta = results[META]
    rows = [
        [
            "" if number else name(question),
            meta["group_labels"][group["group"]],
            *(f"{group[count]:,}" for count in ("rows", "unscored", *FLAGS)),
            figure(group["mean_words"], digits=1),
        ]
        for question in meta["questions"]
        for number, group in enumerate(shown_groups(question["answers"], meta))
    ]
    header = ["question", "group", "rows", "not scored", *FLAGS, "mean words"]
    meanings = (f"{code.capitalize()} answers are {meaning}." for code, meaning in FLAGS.items())
    return TextTable("Answers", header, rows, f"{' '.join(meanings)} They are included.", 2)
