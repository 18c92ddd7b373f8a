"""What a reader must know before trusting the results, in sentences."""

from collections.abc import Iterator

from wassa_tf.analysis.figures import FEWEST_LABELLED_WRITERS, META, estimates_in, scores_in
from wassa_tf.analysis.questions import FLAGS
from wassa_tf.labelling.ratings import in_words
from wassa_tf.tasks import Figures

_FEW_WRITERS = 10
_FEW_STIMULI = 8


def assumptions(meta: Figures) -> list[str]:
    """How the table was read as a design, which comes before any result."""
    found = [sentence for question in meta["questions"] for sentence in _of_units(question, meta)]
    for variable in meta["factors"] + meta["covariates"]:
        name, count = variable["name"], variable["values"]
        read, other = f"{count} categories", f"amounts, give --by-as {name}=slope"
        if variable["as"] == "slope":
            read, other = "a number, with a slope", f"codes, give --by-as {name}=groups"
        doubt = variable["may_be_codes"] and count > 2 and not variable["as_given"]
        found.append(f"{name} was read as {read}." + f" If its values are {other}." * doubt)
    return list(dict.fromkeys(found))


def cautions(results: Figures) -> list[str]:
    meta = results[META]
    found = list(_of_design(meta))
    for question in meta["questions"]:
        found += [_lead(question, meta) + sentence for sentence in _of_question(question, meta)]
    for figures in scores_in(results).values():
        found += _of_groups(figures, meta)
        if "labels" in figures:
            found += _of_labels(figures)
    return list(dict.fromkeys(found))  # a task's classes share their labels


def left_out(question: Figures) -> str:
    return "; ".join(f"{why}: {count:,}" for why, count in question["left_out"].items())


def flag_counts(question: Figures) -> dict[str, int]:
    """How many scored answers have each flag that occurs."""
    counts = {code: sum(group[code] for group in question["answers"]) for code in FLAGS}
    return {code: count for code, count in counts.items() if count}


def question_name(question: Figures) -> str:
    return question["score_column"] or question["text_column"] or question["prefix"][:-1] or "text"


def rows_compared(meta: Figures) -> str:
    """As in "role is assistant", or empty if every row was compared."""
    return " and ".join(
        f"{name} is {' or '.join(values)}" for name, values in meta["where"].items()
    )


def uses_a_model(meta: Figures) -> bool:
    return not all(question["score_column"] for question in meta["questions"])


def may_be_chosen(results: Figures) -> bool:
    """Whether anyone could have picked the rated answers: not all are, nor all that were drawn."""
    return any(
        labels["ratings"]["unrated"] if "ratings" in labels else labels["n"] < figures["n"]
        for figures in scores_in(results).values()
        if (labels := figures.get("labels"))
    )


def _lead(question: Figures, meta: Figures) -> str:
    """Which question a sentence is about, if there are several."""
    return f"{question_name(question)}: " if len(meta["questions"]) > 1 else ""


def _of_units(question: Figures, meta: Figures) -> Iterator[str]:
    lead, column = _lead(question, meta), meta["writer_column"]
    who = f"in {column}" if column else "one to a row"
    yield f"{lead}The answers are by {question['writers']:,} writers, {who}."
    if question["shared_answers"]:
        yield (
            f"{lead}{question['shared_answers']:,} answers are the same, word for word, as another "
            "writer's, and count as independent. Check that they were not copied."
        )
    for name in question["within_writers"]:
        yield (
            f"{lead}{name} is compared within writers: it changes for "
            f"{question['writers_who_change'][name]:,} of them."
        )
    stimuli = f"{question['stimuli'] or 0:,} stimuli in {meta['stimulus_column']}"
    if question["random_effects"]["stimuli"]:
        yield f"{lead}The {stimuli} count as a sample, so the result is about others like them too."
    elif question["stimuli"] in (None, question["writers"]):
        yield "No stimuli were taken as a sample, so the result is about those that you used."
    else:
        yield (
            f"{lead}The {stimuli} cannot be told from the conditions, or from single answers. So "
            "the result is about those stimuli, and may not hold for others."
        )


def _of_groups(figures: Figures, meta: Figures) -> Iterator[str]:
    counts = [
        f"{meta['group_labels'][group['group']]} has {group['writers']}"
        for group in figures["groups"]
        if group["writers"] < _FEW_WRITERS
    ]
    if counts:
        yield (
            f"Some groups have very few writers: {'; '.join(counts)}. Only a large effect can "
            "show, one unusual person can decide the result, and the intervals rely on the scores "
            "being about normal."
        )


def _of_design(meta: Figures) -> Iterator[str]:
    if roles := meta["mixed_roles"]:
        yield (
            f"The turns of every role are pooled ({', '.join(roles)}). To compare what one side "
            "says, take only the rows of that role."
        )
    for variable in meta["factors"] + meta["covariates"]:
        yield from variable["notices"]
    if meta["previews"]:
        kept = "were left out" if meta["previews_left_out"] else "are all that there is to compare"
        yield f"{meta['previews']:,} rows are previews or tests of the survey, and {kept}."
    column = meta["writer_column"]
    for name in meta["carried"]:
        yield f"{name} is empty in some of a writer's rows, so it was carried within {column}."
    for name in meta["possible_stimulus_columns"]:
        yield (
            f"Each value of {name} is shared by many writers within one condition, so it may be "
            f"the stimulus. If it is, the intervals are too narrow: give --stimulus-column {name}."
        )
    if meta["writer_column_given"]:
        return
    grouped = [factor["name"] for factor in meta["factors"] if factor["as"] == "groups"]
    for name in grouped:
        if any(question["writers_who_change"][name] for question in meta["questions"]):
            yield (
                f"Ids in {column} occur in more than one group of {name}, and were taken for the "
                "same people, as in a before-and-after study. If they are different people who "
                "share an id, give --writer-column none, or give each person an id of their own."
            )
    if column is None:
        yield (
            "No column of writers was found, so each row counts as a different person. If anyone "
            "wrote more than one, the intervals are wrong until that column is named."
        )


def _of_question(question: Figures, meta: Figures) -> Iterator[str]:
    if question["copies"]:
        yield (
            f"No row answers more than one of {', '.join(question['copies'])}, so they were taken "
            "as the conditions' own copies of one question, and compared as one."
        )
    if question["left_out"]:
        lost = meta["rows"] - question["used"]
        yield f"Left out {lost:,} of {meta['rows']:,} rows ({left_out(question)})."
    for gap in question["partly_scored"]:
        what = "is compared in those alone" if gap["compared"] else "could not be compared"
        yield f"{gap['task']} has a score for {gap['scored']:,} of the answers, and {what}."
    for name, count in question["writers_who_change"].items():
        if count and name not in question["within_writers"]:
            yield (
                f"{name} changes within only {count:,} of {question['writers']:,} writers. The "
                "intervals allow for that, but its effect is partly between people and partly "
                "within them."
            )
    if question["random_effects"]["stimuli"] and question["stimuli"] < _FEW_STIMULI:
        yield (
            f"With only {question['stimuli']} stimuli, little can be said about others. For a "
            "result about these alone, give --stimulus-column none."
        )
    goes = "differs between groups" if meta["by_as"] == "groups" else f"goes with {meta['by']}"
    if "unscored" in question["imbalances"]:
        yield (
            f"The share of answers that got no score {goes}. Those who remain may not be alike, "
            "and that can pass for an effect."
        )
    for code, count in flag_counts(question).items():
        if count > question["used"] / 2:
            yield (
                f"Most of the answers ({count:,}) are {FLAGS[code]}, so the model's published "
                "accuracy may not hold for them."
            )
        if code in question["imbalances"]:
            yield (
                f"The share of answers that are marked {code} {goes}. They are included, and the "
                "model may err more on them."
            )
    if "length" in question["imbalances"]:
        held = "length" in meta["controls"]
        yield f"The length of the answers {goes}, and length can move a score. " + (
            "The estimates hold it constant." if held else "Control for length to check."
        )


def _of_labels(figures: Figures) -> Iterator[str]:
    labels = figures["labels"]
    column = labels["column"]
    if ratings := labels.get("ratings"):
        yield f"For {figures['output']}, {in_words(ratings)}"
        if ratings["unrated"]:
            yield "If raters skipped the hard texts, those that they rated are not a random sample."
    few = {group: n for group, n in labels["writers"].items() if n < FEWEST_LABELLED_WRITERS}
    if few:
        counts = ", ".join(f"{group} has {count}" for group, count in few.items())
        yield (
            f"A corrected estimate needs labels from {FEWEST_LABELLED_WRITERS} writers or more in "
            f"each of its groups. In {column}, {counts}."
        )
    elif not all("corrected" in entry for entry in estimates_in(figures)):
        yield (
            f"Some estimates of {figures['task']} are not corrected: the labels in {column} do "
            "not vary there, or are too few for the controls."
        )
    if labels["seen_in_training"]:
        yield (
            f"The model was trained on {labels['seen_in_training']:,} of the answers labelled in "
            f"{column}, so its errors on them are too small to correct by. The corrected "
            "estimates rest on the labels alone."
        )
    if labels.get("look_chosen"):
        yield (
            f"The rows labelled in {column} score unlike the others, so they do not look like a "
            "random sample. If they are not one, the corrected estimates are biased."
        )
