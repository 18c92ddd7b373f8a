"""What a reader must know before trusting the results, in sentences."""

from collections.abc import Iterator

from wassa_tf.analysis.figures import FEWEST_LABELLED_WRITERS, META, estimates_in, scores_in
from wassa_tf.tasks import Figures


def cautions(results: Figures) -> list[str]:
    meta = results[META]
    found = list(_of_design(meta))
    for question in meta["questions"]:
        lead = f"{question['text_column'] or question['prefix'][:-1]}: " * bool(question["prefix"])
        found += [lead + sentence for sentence in _of_question(question, meta)]
    for figures in scores_in(results).values():
        if "labels" in figures:
            found += _of_labels(figures)
    return list(dict.fromkeys(found))  # a task's classes share their labels


def left_out(question: Figures) -> str:
    return "; ".join(f"{why}: {count:,}" for why, count in question["left_out"].items())


def rows_compared(meta: Figures) -> str:
    """As in "role is assistant", or empty if every row was compared."""
    return " and ".join(f"{name} is {' or '.join(it)}" for name, it in meta["where"].items())


def _of_design(meta: Figures) -> Iterator[str]:
    if roles := meta["mixed_roles"]:
        yield (
            f"The turns of every role are pooled ({', '.join(roles)}). To compare what one side "
            "says, take only the rows of that role."
        )
    if meta["coded"] and len(meta["group_labels"]) > 2:
        yield f"{meta['by']} has few values, so each is taken as a group, and not as an amount."
    if meta["writer_column_given"]:
        return
    column = meta["writer_column"]
    otherwise = (
        "If they are different people who share an id, give --writer-column none, or give each "
        "person an id of their own."
    )
    if any(question["paired"] for question in meta["questions"]):
        yield (
            f"The ids in {column} occur in more than one group, so the design was taken as "
            f"before-and-after in the same people, paired by {column}. {otherwise}"
        )
    elif any(question["writers_in_several_groups"] for question in meta["questions"]):
        yield (
            f"Some ids in {column} occur in more than one group, and those rows were taken as "
            f"before-and-after in the same people. {otherwise}"
        )
    elif column is None:
        yield (
            "No column of writers was found, so each row counts as a different person. If anyone "
            "wrote more than one, the intervals are wrong until that column is named."
        )


def _of_question(question: Figures, meta: Figures) -> Iterator[str]:
    if question["left_out"]:
        lost = meta["rows"] - question["used"]
        yield f"Left out {lost:,} of {meta['rows']:,} rows ({left_out(question)})."
    if question["writers_in_several_groups"] and not question["paired"]:
        yield (
            f"{question['writers_in_several_groups']:,} of {question['writers']:,} writers are in "
            "more than one group. The intervals allow for that, but a difference is partly between "
            "people and partly within them."
        )
    goes = "differs between groups" if meta["by_as"] == "groups" else f"goes with {meta['by']}"
    if "unscored" in question["imbalances"]:
        yield (
            f"The share of answers that got no score {goes}. Those who remain may not be alike, "
            "and that can pass for an effect."
        )
    unfamiliar = sum(group["unfamiliar"] for group in question["answers"])
    if unfamiliar > question["used"] / 2:
        yield (
            f"Most of the answers ({unfamiliar:,}) are unlike the texts that the model was checked "
            "on, so its published accuracy may not hold for them."
        )
    if "unfamiliar" in question["imbalances"]:
        yield (
            f"The share of answers that are unfamiliar to the model {goes}. They are included, "
            "and the model may err more on them."
        )
    if "length" in question["imbalances"]:
        held = "length" in meta["controls"]
        yield f"The length of the answers {goes}, and length can move a score. " + (
            "The estimates hold it constant." if held else "Control for length to check."
        )


def _of_labels(figures: Figures) -> Iterator[str]:
    labels = figures["labels"]
    column = labels["column"]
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
    if labels["look_chosen"]:
        yield (
            f"The rows labelled in {column} score unlike the others, so they do not look like a "
            "random sample. If they are not one, the corrected estimates are biased."
        )
