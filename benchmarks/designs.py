"""How often `compare` finds an effect in simulated studies, and what a large one costs.

python benchmarks/designs.py [--studies 500] [--only WORD] [--corrected]
python benchmarks/designs.py --plans
python benchmarks/designs.py --large
python benchmarks/designs.py --lmertest CORPORA

Each study is compared with no option but `by`. --lmertest needs R with lmerTest, and prints its
figures beside ours, for four of these studies and for WASSA 2023's own ratings of empathy.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import wassa_tf
from wassa_tf.analysis.planning import plan

WRITERS, NOISE = 0.6, 0.4  # standard deviations


def answers(rng, writer, effect, spread=1, **columns):
    """Scores with each writer's level and noise added to `effect`."""
    own = rng.normal(0, WRITERS, writer.max() + 1)[writer] + rng.normal(0, NOISE, len(writer))
    return pd.DataFrame(
        {"participant": writer, **columns, "pred_empathy": 4 + effect + spread * own}
    )


def everyone_with(people, each):
    """A writer and a number from 0 for each row, where every writer has `each` rows."""
    return np.divmod(np.arange(people * each), each)


def nested(rng, stimuli=10, people=50, deviation=0.3):
    """Everyone reads every vignette, and half of the vignettes are in each condition."""
    writer, vignette = everyone_with(people, stimuli)
    effect = rng.normal(0, deviation, stimuli)[vignette]
    return answers(rng, writer, effect, vignette=vignette, condition=vignette % 2)


def one_vignette_each(rng, stimuli=10, people=200):
    vignette = rng.integers(0, stimuli, people)
    effect = rng.normal(0, 0.3, stimuli)[vignette]
    return answers(rng, np.arange(people), effect, vignette=vignette, condition=vignette % 2)


def crossed(rng, stimuli=12, people=40):
    """Each vignette comes in both versions, whose effect differs by vignette and by writer."""
    writer, vignette = everyone_with(people, stimuli)
    condition = (writer + vignette) % 2
    slopes = rng.normal(0, 0.4, stimuli)[vignette] + rng.normal(0, 0.3, people)[writer]
    effect = rng.normal(0, 0.3, stimuli)[vignette] + slopes * condition
    return answers(rng, writer, effect, vignette=vignette, condition=condition)


def slopes(rng, weeks=8, people=30):
    writer, week = everyone_with(people, weeks)
    return answers(rng, writer, rng.normal(0, 0.2, people)[writer] * week, week=week)


def dropout(rng, weeks=8, people=60):
    """Nobody changes, and the higher a writer's level, the sooner they leave."""
    writer, week = everyone_with(people, weeks)
    level = rng.normal(0, WRITERS, people)
    stays = weeks * (0.7 - 0.6 * level + rng.normal(0, 0.1, people))
    score = 4 + level[writer] + rng.normal(0, NOISE, len(writer))
    columns = {"participant": writer, "arm": writer % 2, "week": week, "pred_empathy": score}
    return pd.DataFrame(columns)[week < np.maximum(stays, 1)[writer]]


def unequal(rng, groups=(10, 40), each=5, stimuli=False):
    """The first group is three times as varied."""
    writer, vignette = everyone_with(sum(groups), each)
    condition = np.repeat(np.arange(len(groups)), groups)[writer]
    shown = {"vignette": vignette} if stimuli else {}
    effect = stimuli * rng.normal(0, 0.3, (each, len(groups)))[vignette, condition]
    return answers(rng, writer, effect, np.where(condition, 1, 3), condition=condition, **shown)


def two_by_two(rng, cells=(15, 25, 20, 30)):
    frame, story = np.divmod(np.repeat(np.arange(4), cells), 2)
    return answers(rng, np.arange(sum(cells)), 0, 1 + frame, frame=frame, tone=story)


def trial(rng, interaction=0.0, people=60):
    writer, after = everyone_with(people, 2)
    return answers(rng, writer, interaction * after * (writer % 2), arm=writer % 2, time=after)


# Each study's name, how it is made, and what it is compared by. None has a true effect.
STUDIES = {
    "4 stimuli nested in conditions": (partial(nested, stimuli=4), ["condition"]),
    "4 stimuli that barely differ": (partial(nested, stimuli=4, deviation=0.1), ["condition"]),
    "10 stimuli nested in conditions": (nested, ["condition"]),
    "20 stimuli nested in conditions": (partial(nested, stimuli=20), ["condition"]),
    "10 stimuli, one to a writer": (one_vignette_each, ["condition"]),
    "12 stimuli that vary in their effect": (crossed, ["condition"]),
    "writers who vary in their slope": (slopes, ["week"]),
    "the same, with 4 weeks as groups": (partial(slopes, weeks=4), ["week"]),
    "dropout by level": (dropout, ["week"]),
    "dropout by level, arm by 3 weeks": (partial(dropout, weeks=3), ["arm", "week"]),
    "10 and 40 writers, the 10 three times as varied": (unequal, ["condition"]),
    "the same, with 5 stimuli": (partial(unequal, stimuli=True), ["condition"]),
    "8, 20 and 40 writers, the 8 three times as varied": (
        partial(unequal, groups=(8, 20, 40), each=1),
        ["condition"],
    ),
    "2 × 2 between people": (two_by_two, ["frame", "tone"]),
    "arm by time": (trial, ["arm", "time"]),
}
PLANS = (0.5, 0.33, 1, 0), (0.8, 0.5, 5, 0), (0.5, 0.33, 1, 0.25), (0.8, 0.7, 3, 0.5)


def rated_in_part(rng, study, by):
    """Its scores become ratings, of which a quarter or 60 are kept, beside a biased model's."""
    bias = 0.4 * np.prod([study[name] / study[name].max() for name in by], axis=0)
    if "vignette" in study:  # a model also errs by topic
        bias += rng.normal(0, 0.1, study["vignette"].max() + 1)[study["vignette"]]
    rating = study["pred_empathy"]
    score = 0.3 * rating + bias + rng.normal(0, 0.15, len(study))
    rated = rng.random(len(study)) < max(0.25, 60 / len(study))
    return study.assign(pred_empathy=score, rating=rating.where(rated))


def share_found(make, by, studies, corrected=False):
    """For each effect, the share of `studies` in which its p is under .05."""
    rng, found = np.random.default_rng(0), []
    for _ in range(studies):
        study = rated_in_part(rng, make(rng), by) if corrected else make(rng)
        labels = {"empathy": "rating"} if corrected else None
        effects = wassa_tf.compare(study, by, labels=labels)["empathy"]["effects"]
        tests = [effect.get("corrected") for effect in effects] if corrected else effects
        if all(tests):  # by chance, a group may have too few ratings
            found.append([test["p"] < 0.05 for test in tests])
    return np.mean(found, axis=0)


def simulate(studies, only, corrected):
    powered = partial(trial, interaction=0.5), ["arm", "time"]
    print("| study | an effect is found |\n| --- | --- |")
    for name, (make, by) in (STUDIES | {"arm by time, with an interaction of .5": powered}).items():
        if only in name:
            shares = (f"{share:.1%}" for share in share_found(make, by, studies, corrected))
            print(f"| {name} | {', '.join(shares)} |", flush=True)


def power_of_plan(effect, r, answers_each, rated, studies):
    """The writers a group that `wassa plan` asks for, and how often they show the effect."""
    people = plan(effect, r, answers_each, rated, icc=0.5, power=0.8)["writers_per_group"]
    writer, _ = everyone_with(2 * people, answers_each)
    rng, group, found = np.random.default_rng(0), writer // people, 0
    for _ in range(studies):
        own, error = rng.normal(size=(2, 2 * people))[:, writer] + rng.normal(size=(2, len(writer)))
        rating = effect * group + own / 2**0.5
        score = r * rating + np.sqrt(1 - r**2) * error / 2**0.5
        kept = np.where(writer % people < rated * people, rating, np.nan)
        frame = pd.DataFrame({"writer": writer, "group": group, "pred_x": score, "rating": kept})
        test = wassa_tf.compare(frame, "group", labels={"x": "rating"})["x"]["contrasts"][0]
        found += (test["corrected"] if rated else test)["p"] < 0.05
    return people, found / studies


def plans(studies):
    print("| d, r, answers each, rated | writers a group | power |\n| --- | --- | --- |")
    for settings in PLANS:
        print(
            "| {} | {} | {:.1%} |".format(settings, *power_of_plan(*settings, studies)), flush=True
        )


def large():
    """10,000 writers who each read 10 of 100 stimuli, with nine scores, as `predict` gives."""
    rng = np.random.default_rng(0)
    writer, place = everyone_with(10_000, 10)
    vignette = rng.random((10_000, 100)).argsort(axis=1)[:, :10].ravel()
    frame = pd.DataFrame({"participant": writer, "vignette": vignette, "condition": place % 2})
    for score in range(9):
        effect = rng.normal(0, 0.3, (100, 2))[vignette, place % 2]
        frame[f"pred_score{score}"] = answers(rng, writer, effect)["pred_empathy"]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "large.csv"), index=False)
        start = time.process_time()
        wassa_tf.compare(Path(folder, "large.csv"), "condition")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.process_time() - start:.1f} s of CPU time, and {peak:.2f} GB at the peak")


def lmertest_cases(corpora=None):
    """Each case's table, what it is compared by, and its model in R, whose last term is tested."""
    writers, stimuli = "(1 + condition | participant)", "(1 + condition | vignette)"
    made = {
        "nested": (nested, ["condition"], f"condition + {writers} + (1 | vignette)"),
        "crossed": (crossed, ["condition"], f"condition + {writers} + {stimuli}"),
        "slopes": (slopes, ["week"], "week + (1 + week | participant)"),
        "trial": (trial, ["arm", "time"], "arm * time + (1 | participant)"),
    }
    cases = {}
    for name, (make, by, formula) in made.items():
        rng = np.random.default_rng(1)
        cases[name] = make(rng).sample(frac=0.9, random_state=1), by, formula  # so not balanced
    if corpora is not None:
        path = Path(corpora, "wassa2023", "WASSA23_essay_level_with_labels_train.tsv")
        essays = pd.read_csv(path, sep="\t", na_values="unknown", quoting=3)
        essays = essays[["speaker_id", "article_id", "gender", "age", "speaker_number"]].assign(
            pred_empathy=essays["empathy"]
        )
        essays = essays[essays["gender"].isin([1, 2])]
        for name, slope in ("gender", 1), ("age", 1), ("speaker_number", "speaker_number"):
            formula = f"{name} + ({slope} | speaker_id) + ({name} | article_id)"
            cases[f"WASSA 2023 by {name}"] = essays, [name], formula
    return cases


def beside_lmertest(corpora):
    print("| case | estimate, error and df | lmerTest's |\n| --- | --- | --- |")
    for name, (frame, by, formula) in lmertest_cases(corpora).items():
        program = (
            f"rows <- read.csv('stdin'); fit <- lmerTest::lmer(pred_empathy ~ {formula}, rows);"
            "cat(tail(coef(summary(fit)), 1)[1:3])"
        )
        table = frame.to_csv(index=False)
        ran = subprocess.run(
            ["Rscript", "-e", program], input=table, stdout=subprocess.PIPE, text=True, check=True
        )
        effect = wassa_tf.compare(frame, by)["empathy"]["effects"][-1]
        rows = [effect[key] for key in ("difference", "se", "df")], map(float, ran.stdout.split())
        print(f"| {name} |", *("{:.4f}, {:.4f}, {:.1f} |".format(*row) for row in rows), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--only", default="")
    parser.add_argument("--corrected", action="store_true")
    parser.add_argument("--plans", action="store_true")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--lmertest", type=Path)
    arguments = parser.parse_args()
    if arguments.large:
        large()
    elif arguments.plans:
        plans(arguments.studies)
    elif arguments.lmertest:
        beside_lmertest(arguments.lmertest)
    else:
        simulate(arguments.studies, arguments.only, arguments.corrected)
