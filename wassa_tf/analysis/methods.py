"""A methods section for a paper, which says only what this analysis did."""

import re
from collections.abc import Iterator

import wassa_tf
from wassa_tf.analysis.design import INTERCEPT
from wassa_tf.analysis.display import in_a_sentence, ratings_name
from wassa_tf.analysis.figures import META, corrections_in, estimates_in, scores_in
from wassa_tf.analysis.notes import (
    flag_counts,
    left_out,
    may_be_chosen,
    rows_compared,
    uses_a_model,
)
from wassa_tf.analysis.questions import FLAGS
from wassa_tf.analysis.references import encoder_cited
from wassa_tf.labelling.ratings import in_words
from wassa_tf.tasks import Figures

# A headline may end with the task's column and scale, which say nothing of its accuracy.
_OWN_SCALE = re.compile(r"\. It (?:predicts|scores on) .*")
_VERSION = f"wassa_tf {wassa_tf.__version__}"


def paragraph(results: Figures) -> str:
    """A line each on the scores, the rows, the statistics and any correction."""
    meta, tasks = results[META], {figures["task"] for figures in scores_in(results).values()}
    questions = meta["questions"]
    parts = (
        [*(line for question in questions for line in _scoring(question, tasks)), *_context(meta)],
        [*_selection(meta), *(line for question in questions for line in _rows(question, meta))],
        [*_regression(results), *_adjustment(meta), f"Analyses were run in {_VERSION}."],
        _correction(results),
    )
    return "\n".join(filter(None, (" ".join(dict.fromkeys(part)) for part in parts)))


def _scoring(question: Figures, tasks: set[str]) -> Iterator[str]:
    if llm := question["llm"]:
        yield (
            f"Answers were rated by the language model {llm['llm'] or '[name it]'} for the "
            f"construct {llm['construct']}."
        )
    elif question["score_column"]:
        yield f"We measured {question['score_column']} by [say how: the file does not]."
    elif question["model"] is None:
        yield "Answers were scored by [name the model and its version: the file does not say]."
    else:
        yield f"Answers were scored automatically by the wassa_tf model {question['model']}."
    for model in question["models"]:
        subject = "The model" if len(question["models"]) == 1 else model["model"]
        encoders = in_a_sentence([encoder_cited(name) for name in model["encoders"]])
        corpora = f", including {in_a_sentence(model['corpora'])}" * bool(model["corpora"])
        yield (
            f"{subject} is built on the text encoder {encoders}, and was trained on "
            f"{model['training_essays']:,} labelled texts{corpora}."
        )
        if model["start_corpora"]:
            yield f"It began from weights trained on {in_a_sentence(model['start_corpora'])}."
        by_data: dict[str, list[str]] = {}  # tasks are nearly always measured on the same essays
        for task, line in model["accuracy"].items():
            if task in tasks:
                figure, _, data = _OWN_SCALE.sub("", line).partition(" on ")
                by_data.setdefault(data, []).append(f"{figure.replace(' ', ' = ', 1)} for {task}")
        for data, figures in by_data.items():
            yield f"On {data}, it reached {in_a_sentence(figures)}."


def _context(meta: Figures) -> Iterator[str]:
    if meta["conversation_column"]:
        yield "Each turn was read with what came just before it in its conversation."
    elif meta["context_column"]:
        yield "Each answer was read with the message that it answers."
    elif any(model["reads_context"] for one in meta["questions"] for model in one["models"]):
        yield (
            "Each answer was read alone, without the turns before it."
            if meta["scored_now"]
            else "Each answer was read [with or without: the file does not say] earlier turns."
        )


def _selection(meta: Figures) -> Iterator[str]:
    if meta["where"]:
        yield f"We compared only the answers for which {rows_compared(meta)}."
    if meta["previews"] and meta["previews_left_out"]:
        yield f"Previews and tests of the survey (n = {meta['previews']:,}) were removed first."


def _rows(question: Figures, meta: Figures) -> Iterator[str]:
    asked = f"“{question['wording']}”" if question["wording"] else question["text_column"]
    which = f" to {asked}" if question["wording"] or question["prefix"] else ""
    which += f" on {question['score_column']}" * bool(
        question["score_column"] and len(meta["questions"]) > 1
    )
    used = f"{question['used']:,} of the" if question["left_out"] else "all"
    writers = f", from {question['writers']:,} writers" * bool(meta["writer_column"])
    rest = f"; the rest were excluded ({left_out(question)})" * bool(question["left_out"])
    kept = [f"{FLAGS[code]} (n = {count:,})" for code, count in flag_counts(question).items()]
    yield f"We analysed {used} {meta['rows']:,} answers{which}{writers}{rest}."
    for gap in filter(lambda gap: gap["compared"], question["partly_scored"]):
        yield f"Only {gap['scored']:,} of them had a score for {gap['task']}."
    if kept:
        yield f"We kept answers that were {in_a_sentence(kept, 'or')}."


def _random_effects(meta: Figures) -> Iterator[str]:
    for unit in "writers", "stimuli":
        terms = dict.fromkeys(
            term for question in meta["questions"] for term in question["random_effects"][unit]
        )
        names = {factor["name"] for factor in meta["factors"]}
        slopes = [term if term in names else meta["by"] for term in terms if term != INTERCEPT]
        if terms:
            of = f" and uncorrelated slopes of {in_a_sentence(slopes)}" * bool(slopes)
            yield f"random intercepts{of} for {unit}"


def _regression(results: Figures) -> Iterator[str]:
    meta, scores = results[META], scores_in(results)
    classes = any(figures["kind"] != "score" for figures in scores.values())
    what = "Each score, and each class's probability," if classes else "Each score"
    what = what if len(scores) > 1 else "The class's probability" if classes else "The score"
    held = [name + " (in words)" * (name == "length") for name in meta["controls"]]
    controls = f", controlling for {in_a_sentence(held)}" if held else ""
    terms = [factor["name"] for factor in meta["factors"]]
    terms += ["their interaction"] * (len(terms) > 1)
    how = "by least squares"
    if effects := ", and ".join(_random_effects(meta)):
        how = f"in a linear mixed model, fitted by REML, with {effects}"
    yield f"{what} was regressed on {in_a_sentence(terms)} {how}{controls}."
    for name in dict.fromkeys(name for one in meta["questions"] for name in one["within_writers"]):
        yield f"The effect of {name} was estimated from changes within writers (Mundlak, 1978)."
    repeated = any(question["writers"] < question["used"] for question in meta["questions"])
    kind = "clustered by writer" if repeated else "robust to unequal variances"
    stimuli = ", with the variance between stimuli added" * ("for stimuli" in effects)
    yield (
        f"Standard errors were {kind} and corrected for leverage (after Bell & McCaffrey, 2002)"
        f"{stimuli}, and degrees of freedom were approximated (Satterthwaite, 1946)."
    )
    if len(terms) == 1 and meta["by_as"] == "groups" and not (repeated or effects or held):
        yield "Each comparison of two groups was thus Welch's t test (Welch, 1947)."
    if meta["by_as"] == "groups":
        yield "Cohen's d is the difference divided by the two groups' pooled standard deviation."


def _adjustment(meta: Figures) -> Iterator[str]:
    is_factorial = len(meta["factors"]) > 1
    effects = "main effects and interactions" if is_factorial else "overall tests"
    estimates = "differences" if meta["by_as"] == "groups" else "slopes"
    estimates = "simple effects" if is_factorial else estimates
    names = {"effects": effects, "estimates": estimates}
    names |= {f"corrected_{key}": f"corrected {name}" for key, name in names.items()}
    families = [f"the {count} {names[key]}" for key, count in meta["tests"].items() if count > 1]
    yield "Tests were two-sided, and we report 95% confidence intervals."
    if families:
        yield (
            "Intervals and p values are unadjusted. Holm's p values (Holm, 1979) are adjusted for "
            f"{in_a_sentence(families)}{', each as its own family' * (len(families) > 1)}."
        )


def _correction(results: Figures) -> Iterator[str]:
    sources, every, trained_on = [], [], False
    for name, figures in scores_in(results).items():
        if not (own := list(corrections_in(estimates_in(figures)))):
            continue
        labels = figures["labels"]
        if "ratings" in labels:
            yield f"For {name}, {in_words(labels['ratings'])} Raters saw neither groups nor scores."
        shows_r = figures["kind"] == "score" and labels["r"] is not None
        r = f", r = {labels['r']:.2f} with the {name} score" if shows_r else ""
        sources.append(f"{ratings_name(labels)} (n = {labels['n']:,}{r})")
        every += own + list(corrections_in(figures["effects"] if len(own) > 1 else ()))
        trained_on |= bool(labels["seen_in_training"])
    if uses_a_model(results[META]):
        which = "Uncorrected estimates" if every else "Estimates"
        yield f"{which} are in the units of the model's scores, and not of a questionnaire."
    if not every:
        return
    scale = in_a_sentence(list(dict.fromkeys(sources)))
    assumed = ", and assume that the rated answers are a random sample" * may_be_chosen(results)
    yield f"Corrected estimates are on the scale of {scale}{assumed}."
    alone = sum(one["f"] == one["labels_alone"]["f"] for one in every)
    if alone < len(every):
        yield (
            "We combined the ratings with the scores of all answers by a variant of "
            "prediction-powered inference (PPI++; Angelopoulos et al., 2023). Unlike in the "
            "original, the weight on the scores was tuned for each contrast and not limited to "
            "the range from 0 to 1, each writer's error was computed with the weight that the "
            "other writers gave, and intervals were otherwise computed as for the scores."
        )
    if alone:
        which = "They" if alone == len(every) else f"Of the {len(every)} estimates, {alone}"
        why = "the scores did not narrow the interval"
        if trained_on:
            why = "the model had been trained on rated answers" + f" or {why}" * (len(sources) > 1)
        yield f"{which} rested on the ratings alone, because {why}."
