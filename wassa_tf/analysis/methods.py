"""A methods paragraph for a paper, which says only what this analysis did."""

import re
from collections.abc import Iterator

import wassa_tf
from wassa_tf.analysis.design import INTERCEPT
from wassa_tf.analysis.figures import META, corrections_in, estimates_in, scores_in
from wassa_tf.analysis.notes import flag_counts, left_out, rows_compared
from wassa_tf.analysis.questions import FLAGS
from wassa_tf.labelling.ratings import in_words
from wassa_tf.schema import CONTEXT_TURNS
from wassa_tf.tasks import Figures

# By the words that cite each in the paragraph.
REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: "
    "Efficient prediction-powered inference. arXiv:2311.01453.",
    "Bell & McCaffrey, 2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard "
    "errors for linear regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "Buechel et al., 2018": "Buechel, S., Buffone, A., Slaff, B., Ungar, L., & Sedoc, J. (2018). "
    "Modeling empathy and distress in reaction to news stories. Proceedings of EMNLP 2018.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Liu et al., 2019": "Liu, Y., Ott, M., Goyal, N., et al. (2019). RoBERTa: A robustly optimized "
    "BERT pretraining approach. arXiv:1907.11692.",
    "Mundlak, 1978": "Mundlak, Y. (1978). On the pooling of time series and cross section data. "
    "Econometrica, 46(1), 69–85.",
}
# A headline may end with the task's column and scale, which say nothing of its accuracy.
_OWN_SCALE = re.compile(r"\. It (?:predicts|scores on) .*")


def paragraph(results: Figures) -> str:
    meta = results[META]
    sentences = [
        *dict.fromkeys(it for question in meta["questions"] for it in _scoring(question)),
        *_turns(meta),
        *(it for question in meta["questions"] for it in _rows(question, meta)),
        *_regression(results),
        *_correction(results),
        f"The analysis was run with wassa_tf {wassa_tf.__version__}.",
    ]
    return " ".join(sentences)


def references(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]


def _scoring(question: Figures) -> Iterator[str]:
    if llm := question["llm"]:
        yield (
            f"Answers were rated by the language model {llm['llm'] or '[name it]'} for the "
            f"construct {llm['construct']}, with wassa_tf."
        )
        return
    if question["score_column"]:
        yield f"{question['score_column']} was measured by [say how: the file does not]."
        return
    if question["model"] is None:
        yield "Answers were scored by [name the model and its version: the file does not say]."
        return
    yield f"Answers were scored automatically by the wassa_tf model {question['model']}."
    for model in question["models"]:
        encoders = " and ".join(model["encoders"])
        cited = " (Liu et al., 2019)" if "/roberta-" in encoders else ""
        # "Including", because the shipped models learnt from other corpora too.
        study = ", including the WASSA shared tasks' (Buechel et al., 2018)" * model["wassa"]
        subject = "It" if len(question["models"]) == 1 else model["model"]
        yield (
            f"{subject} reads text with {encoders}{cited}, and was trained on "
            f"{model['training_essays']:,} labelled texts{study}."
        )
        if model["credits"]:
            credits = (it.replace(": ", " (", 1) + ")" for it in model["credits"])
            yield f"Its training data {'also ' * model['wassa']}included {', '.join(credits)}."
        by_data: dict[str, list[str]] = {}  # tasks are nearly always measured on the same essays
        for task, line in model["accuracy"].items():
            figure, on, data = _OWN_SCALE.sub("", line).partition(" on ")
            by_data.setdefault(on + data, []).append(f"{figure} for {task}")
        yield from (f"It reached {', '.join(it)}{data}." for data, it in by_data.items())


def _turns(meta: Figures) -> Iterator[str]:
    if meta["conversation_column"]:
        yield f"Each turn was read with up to {CONTEXT_TURNS} turns before it in its conversation."
    elif meta["context_column"]:
        yield f"Each answer was read with the message that it answers ({meta['context_column']})."
    elif any(model["reads_context"] for it in meta["questions"] for model in it["models"]):
        yield (
            "Each answer was read alone, without the turns before it."
            if meta["scored_now"]
            else "Each answer was read [with or without: the file does not say] earlier turns."
        )
    if meta["where"]:
        yield f"Only rows where {rows_compared(meta)} were compared."
    if meta["previews"] and meta["previews_left_out"]:
        yield f"{meta['previews']:,} previews or tests of the survey were removed first."


def _rows(question: Figures, meta: Figures) -> Iterator[str]:
    which = f" to {question['text_column']}" if question["text_column"] else ""
    writers = f" (from {question['writers']:,} writers)" if meta["writer_column"] else ""
    excluded = f"The rest were excluded ({left_out(question)})." if question["left_out"] else ""
    yield (
        f"Of {meta['rows']:,} answers{which}, {question['used']:,}{writers} were analysed. "
        f"{excluded}"
    ).strip()
    for code, count in flag_counts(question).items():
        yield f"Answers that were {FLAGS[code]} (n = {count:,}) were kept."
    for name in question["within_writers"]:
        yield (
            f"The effect of {name} was estimated within writers, matched by "
            f"{meta['writer_column']} (Mundlak, 1978)."
        )


def _random_effects(meta: Figures) -> Iterator[str]:
    for unit in "writers", "stimuli":
        terms = dict.fromkeys(
            term for question in meta["questions"] for term in question["random_effects"][unit]
        )
        if terms:
            slopes = ", ".join(term for term in terms if term != INTERCEPT)
            yield f"random intercepts{f' and slopes of {slopes}' * bool(slopes)} for {unit}"


def _regression(results: Figures) -> Iterator[str]:
    meta, scores = results[META], scores_in(results).values()
    classes = any(figures["kind"] != "score" for figures in scores)
    what = "Each score, and each class's probability," if classes else "Each score"
    held = [name + " (in words)" * (name == "length") for name in meta["controls"]]
    controls = f", controlling for {', '.join(held)}" if held else ""
    factors = ", ".join(factor["name"] for factor in meta["factors"])
    factors += " and their interaction" * (len(meta["factors"]) > 1)
    how = "by least squares"
    if effects := ", and ".join(_random_effects(meta)):
        how = f"in a linear mixed model (REML) with uncorrelated {effects}"
    yield f"{what} was regressed on {factors} {how}{controls}."
    repeated = any(question["writers"] < question["used"] for question in meta["questions"])
    kind = "clustered by writer" if repeated else "robust to unequal variances"
    stimuli = ", with the stimuli's variance added" * ("for stimuli" in effects)
    yield (
        f"Standard errors were {kind} and corrected for leverage (after Bell & McCaffrey, 2002)"
        f"{stimuli}, and 95% intervals used Satterthwaite's degrees of freedom."
    )
    if meta["by_as"] == "groups":
        yield "Cohen's d is the difference over the two groups' pooled standard deviation."
    if (tests := sum(len(estimates_in(figures)) for figures in scores)) > 1:
        yield f"The p values, and not the intervals, were adjusted for {tests} tests (Holm, 1979)."


def _correction(results: Figures) -> Iterator[str]:
    corrected = {
        name: it for name, it in scores_in(results).items() if any(corrections_in(estimates_in(it)))
    }
    if not corrected:
        if not all(question["score_column"] for question in results[META]["questions"]):
            yield "Estimates are in the units of the model's scores, and not of a questionnaire."
        return
    used = []
    for name, figures in corrected.items():
        labels = figures["labels"]
        if "ratings" in labels:
            yield f"For {name}, {in_words(labels['ratings'])} The sheets hid groups and scores."
        shows_r = figures["kind"] == "score" and labels["r"] is not None
        r = f", r = {labels['r']:.2f} with the {name} score" if shows_r else ""
        alone = ", used alone because the model was trained on some" * bool(
            labels["seen_in_training"]
        )
        used.append(f"{labels['column']}, n = {labels['n']:,}{r}{alone}")
    yield (
        f"Corrected estimates, on the scale of the labels ({'; '.join(dict.fromkeys(used))}), were "
        "obtained by prediction-powered inference (PPI++; Angelopoulos et al., 2023), which "
        "assumes that the labelled answers are a random sample."
    )
