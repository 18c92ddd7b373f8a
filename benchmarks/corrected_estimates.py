"""Corrected and uncorrected differences on real ratings, beside the true one.

python benchmarks/corrected_estimates.py CORPORA MODEL
python benchmarks/corrected_estimates.py --simulate

MODEL is the folder of a model that was not trained on worry/. Its pred_distress stands in for the
writers' own ratings, of which a random 100 are kept, and those who chose Sadness are compared with
those who chose Anxiety. The true difference is the one in all their ratings.

--simulate needs no data, and gives the intervals' coverage in made-up studies.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import wassa_tf
from wassa_tf.analysis.provenance import count_trained_on

GROUPS = ("Anxiety", "Sadness")
RATINGS = ("worry", "anxiety", "fear", "sadness")
LABELS = 100

# Each study's name, and what `made_up_study` is told.
STUDIES = {
    "20 people a group": {"labels": 20},
    "five essays each": {"essays": 5, "labels": 50},
    "five essays each, whole writers labelled": {"essays": 5, "labels": 20, "by_writer": True},
    "10 and 40 people, the 10 three times as varied": {
        "people": (10, 40),
        "spread": 3,
        "labels": 35,
    },
    "40 people before and after": {"people": (40, 40), "paired": True, "labels": 30},
    "500 people a group": {"people": (500, 500), "labels": 100},
}
TRUE_DIFFERENCE, SLOPE, BIAS = 0.5, 0.3, 0.4


def made_up_study(
    rng: np.random.Generator,
    labels: int,
    people: tuple[int, int] = (20, 20),
    essays: int = 1,
    spread: float = 1,
    paired: bool = False,
    by_writer: bool = False,
) -> pd.DataFrame:
    """Scores that are shrunk, and too high in the second group."""
    group = np.repeat([0, 1], people).repeat(essays)
    writer = (np.arange(sum(people)) % (people[0] if paired else sum(people))).repeat(essays)
    noise = rng.normal(size=sum(people))[writer] + 0.7 * rng.normal(size=len(group))
    rating = 4 + TRUE_DIFFERENCE * group + noise * np.where(group, 1, spread)
    score = SLOPE * rating + BIAS * group + 0.3 * rng.normal(size=len(group))
    units = writer if by_writer else np.arange(len(group))
    kept = np.isin(units, rng.choice(units.max() + 1, labels, replace=False))
    columns = {"group": group, "writer": writer, "pred_distress": score}
    return pd.DataFrame({**columns, "rating": np.where(kept, rating, np.nan)})


def contrast_of(frame: pd.DataFrame) -> dict:
    results = wassa_tf.compare(frame, "group", labels={"distress": "rating"})
    return results["distress"]["contrasts"][0]


def coverage(estimates: list[dict], truth: float) -> str:
    return f"{np.mean([it['interval'][0] <= truth <= it['interval'][1] for it in estimates]):.1%}"


def margin(estimates: list[dict]) -> float:
    return float(np.mean([np.ptp(it["interval"]) / 2 for it in estimates]))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def simulate(draws: int) -> None:
    print_header("study", "scores' coverage", "corrected coverage", "width against labels alone")
    for name, settings in STUDIES.items():
        rng = np.random.default_rng(0)
        contrasts = [contrast_of(made_up_study(rng, **settings)) for _ in range(draws)]
        corrected = [it["corrected"] for it in contrasts if "corrected" in it]
        print_row(
            name,
            coverage(contrasts, SLOPE * TRUE_DIFFERENCE + BIAS),
            coverage(corrected, TRUE_DIFFERENCE),
            f"{margin(corrected) / margin([it['labels_alone'] for it in corrected]):.0%}",
        )


def scored_worry(corpora: Path, model: Path) -> pd.DataFrame:
    people = pd.read_csv(corpora / "worry" / "worry.csv")
    people = people[people["chosen_emotion"].isin(GROUPS)]
    predictor = wassa_tf.load(model)
    if count_trained_on(predictor.models["distress"], people["text_long"].tolist()):
        raise SystemExit(f"{model} was trained on worry/. Give a model that left it out.")
    return predictor.predict(people, "text_long").dropna(subset="pred_distress")


def redraw(people: pd.DataFrame, draws: int) -> None:
    """Keep 100 ratings, again and again, and see what each way of estimating gives."""
    print(f"{len(people):,} people; {GROUPS[1]} minus {GROUPS[0]}; {draws:,} draws of {LABELS}\n")
    print_header(
        *("rating", "r", "true", "uncorrected"),
        *("corrected: mean ± margin", "covers", "labels alone: mean ± margin", "covers"),
    )
    frame = pd.DataFrame({"group": people["chosen_emotion"], "pred_distress": people.pred_distress})
    for name in RATINGS:
        means = people.groupby("chosen_emotion")[name].mean()
        truth = means[GROUPS[1]] - means[GROUPS[0]]
        contrasts = [
            contrast_of(frame.assign(rating=people[name].sample(LABELS, random_state=draw)))
            for draw in range(draws)
        ]
        corrected = [it["corrected"] for it in contrasts if "corrected" in it]
        cells = []
        for estimates in (corrected, [it["labels_alone"] for it in corrected]):
            mean = np.mean([it["difference"] for it in estimates])
            cells += [f"{mean:.2f} ± {margin(estimates):.2f}", coverage(estimates, truth)]
        plain = "{:.2f} [{:.2f}, {:.2f}]".format(
            contrasts[0]["difference"], *contrasts[0]["interval"]
        )
        print_row(
            name, f"{people[name].corr(people.pred_distress):.2f}", f"{truth:.2f}", plain, *cells
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?")
    parser.add_argument("model", type=Path, nargs="?")
    parser.add_argument("--simulate", action="store_true")
    parser.add_argument("--draws", type=int, default=500)
    arguments = parser.parse_args()
    if arguments.simulate:
        simulate(arguments.draws)
    elif arguments.model is None:
        parser.error("give CORPORA and MODEL, or --simulate")
    else:
        redraw(scored_worry(arguments.corpora, arguments.model), arguments.draws)
