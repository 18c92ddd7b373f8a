import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from wassa_tf.analysis import methods, references
from wassa_tf.analysis.comparing import analyse
from wassa_tf.analysis.display import for_display
from wassa_tf.analysis.findings import findings
from wassa_tf.analysis.times import in_time_order
from wassa_tf.models.catalogue import shipped_folders
from wassa_tf.models.folder import read_model


def test_the_report_has_the_methods_and_keeps_names_as_text(study, wassa):
    study["condition"] = study["condition"].replace({"treated": "<b>$x^$</b>"})
    study.loc[:1, "condition"] = ""
    study["rating"] = study["rating"][::3]
    study.to_csv("study.csv", index=False)
    command = "compare", "study.csv", "--by", "condition", "--report", "report.html"
    assert wassa(*command, "--labels", "empathy=rating", "--control", "length").status == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3
    assert "<b>$x" not in page and "&lt;b&gt;$x^$&lt;/b&gt;" in page
    for fact in (
        *("mine@12345678", f"wassa_tf {wassa_tf.__version__}", "no value for condition: 2"),
        *(
            "118 of the 120 answers, from 59 writers",
            "clustered by writer",
            "length (in words)",
            "arXiv:2311.01453",
        ),
    ):
        assert fact in page


def test_a_users_own_page_is_not_replaced(study, wassa):
    study.to_csv("study.csv", index=False)
    Path("mine.html").write_text("mine", encoding="utf-8")
    assert wassa("compare", "study.csv", "--by", "condition", "--report", "mine.html").status == 2
    assert Path("mine.html").read_text(encoding="utf-8") == "mine"


def report_of(data, by, **options):
    """The results, and the report's text."""
    results = wassa_tf.compare(data, by, report="report.html", **options)
    page = Path("report.html").read_text(encoding="utf-8").partition("<main>")[2]
    return results, " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def findings_of(data, by, **options):
    results = wassa_tf.compare(data, by, task="empathy", **options)
    return results, " ".join(findings(for_display(results))[0])


@pytest.fixture
def trial(study):
    """Only the treated rise, by about 1."""
    later = study.index % 2 == 1
    study["pred_empathy"] += later & (study["condition"] == "treated")
    return study.assign(time=np.where(later, "post", "pre"))


def test_a_change_reads_in_time_order_and_the_results_keep_their_signs(trial):
    results, text = report_of(trial, "time", task="empathy")
    (found,) = results["empathy"]["contrasts"]
    assert found["groups"] == ["post", "pre"] and found["difference"] < 0
    size, low, high = (f"{-value:.2f}" for value in (found["difference"], *found["interval"][::-1]))
    assert f"Empathy rose by {size} from “pre” to “post” (95% CI [{low}, {high}]" in text
    assert f"post − pre {size} [{low}, {high}]" in text and "pre − post" not in text
    _, said = findings_of(trial.assign(pred_empathy=-trial["pred_empathy"]), "time")
    assert f"fell by {size} from “pre” to “post” (95% CI [{low}, {high}]" in said
    _, said = findings_of(trial, "time", reference={"time": "post"})
    assert f"{size} lower for “pre” than for “post”" in said


@pytest.mark.parametrize("by", [["condition", "time"], ["time", "condition"]])
def test_a_trial_opens_with_its_interaction(trial, by):
    results, said = findings_of(trial, by)
    size = -results["empathy"]["effects"][2]["difference"]
    assert size == pytest.approx(1, abs=0.2)
    assert said.startswith("The change in empathy over time depended on condition")
    assert f"difference (post − pre) was {size:.2f} higher for “treated” than for “control”" in said
    _, said = findings_of(trial, by, reference={"condition": "treated"})
    assert f"difference (post − pre) was {size:.2f} lower for “control” than for “treated”" in said
    assert "For “control”, it did not clearly change" in said and "“treated”, it rose by" in said


@pytest.mark.parametrize(
    ("column", "names", "is_time"),
    [
        ("x", ["Before", "After"], True),
        ("x", ["pretest", "posttest", "3-month follow-up", "1 year follow-up"], True),
        ("x", ["baseline", "week 2", "week 10", "6 months"], True),
        ("x", ["T1", "T2", "T10"], True),
        ("wave", ["1", "2"], True),
        ("time_pressure", ["0", "1"], False),
        ("x", ["baseline", "treatment"], False),
        ("x", ["postman", "president"], False),
        ("x", ["post", "pre", "week 6"], False),
        ("x", ["pre control", "pre treated"], False),
    ],
)
def test_times_are_ordered_only_if_their_names_are_plain(column, names, is_time):
    found = in_time_order(column, {name: name for name in reversed(names)})
    assert found == (names if is_time else None)


def test_five_groups_get_a_sentence_on_which_differ(study):
    study["group"] = np.repeat(list("abcde"), 24)
    study["pred_empathy"] = np.tile(study["pred_empathy"][:24], 5) + np.repeat([0, 2, 0, 0, 2], 24)
    _, text = report_of(study, "group")
    assert "Empathy differed among the 5 groups of group (F(4, " in text
    assert "6 of 10 pairs differed: it was higher for “b” and “e” than for “a”, “c” or “d”." in text
    before, _, after = text.partition("Each class's probability")
    assert "emotion: joy" in after and "emotion: joy" not in before
    assert "allows for all 30 tests" in before


def test_a_result_that_the_adjustment_undoes_says_so(study):
    study["pred_empathy"] = np.tile(np.linspace(0, 1, 30).repeat(2), 2) + 0.17 * (study.index >= 60)
    for name in "pred_emotion_joy", "pred_emotion_fear":
        study[name] = np.tile(study[name][:60], 2)
    (result, _), _ = findings(for_display(wassa_tf.compare(study, "condition")))
    assert "0.17 higher" in result and "though not clearly" in result and "Holm's p = " in result
    assert "though" not in findings_of(study, "condition")[1]


def test_a_slope_on_large_numbers_is_shown_for_many_units(study):
    study["income"] = 30_000 * study["rating"]
    results, text = report_of(study, "income", task="empathy")
    slope = results["empathy"]["slope"]["difference"]
    assert f"Empathy was {10_000 * slope:.3f} higher for each 10,000 of income" in text
    _, said = findings_of(study.assign(debt=-study["income"] + 1e6), "debt")
    assert "lower for each 10,000 of debt" in said and "beta = -0." in said


def test_the_band_is_the_interval_of_the_fitted_mean(study):
    people = study[::2]
    x, lines = analyse(people, "study", ["rating"]).points["empathy"].lines("rating")
    ((_, grid, (fitted, low, high)),) = lines.values()
    assert fitted == pytest.approx(np.polyval(np.polyfit(x, people["pred_empathy"], 1), grid))
    margins = (high - low) / 2
    at_mean = 2 * np.std(people["pred_empathy"] - np.interp(x, grid, fitted)) / np.sqrt(len(x))
    assert margins.min() == pytest.approx(at_mean, rel=0.15)
    assert min(margins[0], margins[-1]) > 1.5 * margins.min()


def test_the_corrected_estimate_leads_when_the_scores_point_the_other_way(study):
    study["pred_empathy"] -= 1.5 * (study["condition"] == "treated")
    study["rating"] = study["rating"][::2]
    _, text = report_of(study, "condition", labels={"empathy": "rating"})
    assert re.search(r"Corrected by the ratings in rating, empathy was \S+ higher for “tr", text)
    assert "The uncorrected scores point the other way (-1." in text
    assert text.index("empathy: corrected estimates") < text.index("uncorrected empathy score")


def test_the_top_has_the_controls_and_the_questions_wording(study):
    wording = {name: name for name in study} | {"essay": "How did you feel?"}
    ids = {name: json.dumps({"ImportId": name}) for name in study}
    pd.concat([pd.DataFrame([wording, ids]), study]).to_csv("export.csv", index=False)
    top = report_of("export.csv", "condition", controls="length")[1].partition("Download")[0]
    assert "controlling for length With length held constant, empathy" in top
    assert "“How did you feel?”" in top


def test_the_methods_say_which_p_was_adjusted_and_how_the_ratings_were_used(study):
    def written(frame, **options):
        return methods.paragraph(wassa_tf.compare(frame, "condition", **options))

    assert "p values are unadjusted" in written(study) and "the 3 differences" in written(study)
    assert "Holm" not in written(study, task="empathy")
    labels = {"empathy": "rating"}
    some = written(study.assign(rating=study["rating"][::3]), labels=labels)
    assert "a variant of prediction-powered" in some and "ratings alone" not in some
    every = written(study, labels=labels)  # with every row rated, the scores can add nothing
    assert "rested on the ratings alone" in every and "PPI" not in every


def test_ratings_are_doubted_only_if_someone_could_have_chosen_them(study, wassa):
    def doubts(frame, **options):
        text = report_of(frame, "condition", **options)[1]
        assert "Corrected estimates are on the scale of" in text
        return ["Nothing in the data can confirm" in text, "assume that the rated" in text]

    labels = {"empathy": "rating"}
    assert doubts(study.assign(rating=study["rating"][::3]), labels=labels) == [True, True]
    assert doubts(study, labels=labels) == [False, False]
    study["essay"] += [f" on day {row}" for row in study.index]
    study.to_csv("study.csv", index=False)
    assert wassa("sample", "study.csv", "--rows", 40, "-o", "sheet.csv").status == 0
    sheet = pd.read_csv("sheet.csv")[["key"]].assign(empathy=np.arange(40) % 7 + 1)
    assert doubts(study, ratings=sheet) == [False, False]
    assert doubts(study, ratings=sheet[:35]) == [True, True]  # the rater skipped five


def assert_references_match(text):
    """Each "Name ..., year" in `text` has a reference, and no other work has one."""
    cited = set(re.findall(r"([A-Z][\w]+)(?: et al\.| & \w+)?, ((?:19|20)\d\d)\b", text))
    listed = {re.match(r"(\w+),.*?\((\d{4})\)", one).groups() for one in references.cited_in(text)}
    assert cited == listed != set()


@pytest.mark.parametrize("name", shipped_folders())
def test_every_work_that_the_methods_cite_is_in_the_references(trial, name):
    model = read_model(shipped_folders()[name])
    trial = trial.assign(
        pred_model=model.identity, rating=trial["rating"].mask(trial.index % 3 == 0)
    )
    for frame, by in (trial, ["condition", "time"]), (trial[::2], "condition"):
        text = methods.paragraph(wassa_tf.compare(frame, by, labels={"empathy": "rating"}))
        assert_references_match(text)
        assert (
            re.search(r"text encoder [\w-]+ \([A-Z]", text) and "labelled texts, including" in text
        )
        assert not re.search(r"/|CC BY|CC0|GPL|Apache|research (use )?only|\.[ct]sv", text)


def test_an_encoder_is_cited_wherever_its_folder_is():
    for encoder in "sentence-transformers/all-MiniLM-L6-v2", "C:\\encoders\\roberta-large\\":
        assert_references_match(references.encoder_cited(encoder))
    assert references.encoder_cited("/home/me/bert-de") == "bert-de [cite it]"
