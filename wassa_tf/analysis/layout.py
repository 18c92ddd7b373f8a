"""The results as tables of text, which the terminal, the report and the page all draw."""

from wassa_tf.analysis import display
from wassa_tf.analysis.display import contrast_name, digits_of, figure, score_name, shown_groups
from wassa_tf.analysis.figures import META, corrections_in, scores_in
from wassa_tf.analysis.notes import may_be_chosen, question_name, rows_compared, uses_a_model
from wassa_tf.analysis.questions import FLAGS
from wassa_tf.reports.layout import TextTable
from wassa_tf.tasks import Figures

IN_SCORE_UNITS = (
    "These are in the score's own units, and not a questionnaire's. Scores are drawn towards the "
    "middle, so the writers' own ratings would usually differ by more, and a model can err more in "
    "one group than in another. Ratings for a random sample of the rows correct for both."
)
IF_RANDOM = (
    ", provided that the labelled rows are a random sample. Nothing in the data can confirm that: "
    "if anyone chose which answers to rate, these may be biased"
)


def tables(results: Figures) -> list[TextTable]:
    """The corrected estimates if there are any, then the scores' own, then the rows behind them."""
    return [*score_tables(results), _answers(results[META])]


def score_tables(results: Figures) -> list[TextTable]:
    made = (
        _effects(results, corrected=True),
        _corrected(results),
        _effects(results, corrected=False),
        _differences(results),
        _worth(results),
        _groups(results),
        _reliability(results),
    )
    return [table for table in made if table.rows]


def title(results: Figures) -> str:
    meta = results[META]
    where = f", where {rows_compared(meta)}" if meta["where"] else ""
    return f"{meta['data']}, by {meta['by']}{_controlling(meta)}{where}"


def _controlling(meta: Figures) -> str:
    return f", controlling for {display.in_a_sentence(list(meta['controls']))}" * bool(
        meta["controls"]
    )


def _of_holm(meta: Figures, family: str) -> str:
    count = meta["tests"].get(family, 0)
    return f" Holm's p allows for all {count} tests of this kind." * (count > 1)


def _estimates(results: Figures) -> list[tuple[list[str], Figures, Figures]]:
    """Each estimate, with the two cells that name it and the score that it belongs to."""
    return [
        ([score_name(name, figures), contrast_name(entry, results[META])], entry, figures)
        for name, figures in scores_in(results).items()
        for entry in display.shown_estimates(figures, results[META])
    ]


def _with_interval(estimate: Figures, figures: Figures) -> str:
    return figure(estimate["difference"], estimate["interval"], digits_of(figures))


def _p_values(test: Figures) -> list[str]:
    return [display.p_value(test["p"]), display.p_value(test["p_holm"])]


def _effects(results: Figures, corrected: bool) -> TextTable:
    meta, rows = results[META], []
    for name, figures in scores_in(results).items() if "effects" in meta["tests"] else ():
        for effect in figures["effects"]:
            for test in corrections_in([effect]) if corrected else [effect]:
                names = score_name(name, figures), contrast_name(effect, meta)
                size = _with_interval(test, figures) if "difference" in test else ""
                df = f"{effect['df_effect']}, {test['df']:.1f}"
                rows.append([*names, size, figure(test["f"]), df, *_p_values(test)])
    header = ["score", "effect", "difference [95% CI]", "F", "df", "p", "Holm's p"]
    heading, note = "Overall tests", "Each tests whether any of the groups differ."
    if len(meta["factors"]) > 1:
        first, second = (factor["name"] for factor in meta["factors"])
        heading = "Main effects and the interaction"
        note = (
            "Each main effect is averaged over the other factor. The interaction is how much the "
            f"effect of {second} changes with {first}, with each taken in the order of its own row."
        )
    if not any(row[2] for row in rows):
        header, rows = [*header[:2], *header[3:]], [[*row[:2], *row[3:]] for row in rows]
    note += _of_holm(meta, "corrected_" * corrected + "effects")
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
            *_p_values(entry),
        ]
        for names, entry, figures in _estimates(results)
    ]
    effect = ["slope [95% CI]", "beta"] if slope else ["difference [95% CI]", "d [95% CI]"]
    if not slope and any(factor["as"] == "slope" for factor in meta["factors"]):
        effect = ["difference or slope [95% CI]", "d [95% CI] or beta"]
    note = IN_SCORE_UNITS if uses_a_model(meta) else "These are in the column's own units."
    note += _of_holm(meta, "estimates")
    if any(figures["kind"] != "score" for figures in scores_in(results).values()):
        note += " A class is compared by its probability."
    heading = "Slopes of the scores" if slope else "Differences in the scores"
    heading += _controlling(meta)
    return TextTable(heading, ["score", "contrast", *effect, "df", "p", "Holm's p"], rows, note, 2)


def _corrected(results: Figures) -> TextTable:
    rows = [
        [
            *names,
            _with_interval(corrected, figures),
            _with_interval(corrected["labels_alone"], figures),
            *_p_values(corrected),
        ]
        for names, entry, figures in _estimates(results)
        if (corrected := entry.get("corrected"))
    ]
    header = ["score", "contrast", "corrected [95% CI]", "from the labels alone", "p", "Holm's p"]
    note = "These are on the labels' scale. They hold however biased the model is"
    note += f"{IF_RANDOM * may_be_chosen(results)}.{_of_holm(results[META], 'corrected_estimates')}"
    return TextTable("Corrected estimates", header, rows, note, 2)


def _worth(results: Figures) -> TextTable:
    rows = []
    for names, entry, figures in _estimates(results):
        if corrected := entry.get("corrected"):
            margin = corrected["interval"][1] - corrected["difference"]
            r = figure(figures["labels"]["r"], figures["labels"]["r_interval"])
            counts = (f"{corrected[key]:,}" for key in ("labels", "worth_labels"))
            more = map("±{margin:.2g} with {labels:,}".format_map, corrected["with_more_labels"])
            rows.append([*names, r, *counts, f"±{margin:.2g}", ", ".join(more)])
    header = ["model's r [95% CI]", "labels", "worth about", "margin", "with more"]
    note = (
        "r is between the scores and the labels of this sample. “Worth about” is how many labels "
        "alone would give this margin. The margins with more labels are projections."
    )
    return TextTable("What the labels buy", ["score", "contrast", *header], rows, note, 2)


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
            *([figure(group["mean"], None, digits_of(figures))] if adjusted else []),
            figure(group["adjusted_mean"], group["interval"], digits_of(figures)),
            figure(group["sd"], None, digits_of(figures)),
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


def _answers(meta: Figures) -> TextTable:
    """Only a model flags answers, so a user's own column has no counts of those."""
    flags = FLAGS if uses_a_model(meta) else {}
    rows = [
        [
            "" if number else question_name(question),
            meta["group_labels"][group["group"]],
            *(f"{group[count]:,}" for count in ("rows", "unscored", *flags)),
            figure(group["mean_words"], digits=1),
        ]
        for question in meta["questions"]
        for number, group in enumerate(shown_groups(question["answers"], meta))
    ]
    header = ["question", "group", "rows", "not scored", *flags, "mean words"]
    notes = [f"{code.capitalize()} answers are {meaning}." for code, meaning in flags.items()]
    note = " ".join(notes) + " They are included." * bool(flags)
    return TextTable("Answers", header, rows, note, 2)
