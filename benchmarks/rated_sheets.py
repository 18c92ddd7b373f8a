"""How often a difference that filled sheets correct holds the truth, in made-up studies.

    python benchmarks/rated_sheets.py [--studies 1000]

The LLM's ratings are shrunk, noisy, and too high in one group. Two noisy raters fill in a sheet
from `wassa sample`, and one of them is the stricter.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import wassa_tf
from wassa_tf.labelling.sheets import write_sheet

TRUE_DIFFERENCE, BIAS = 0.3, 0.6
# The groups' sizes, the rows drawn, and whether they are drawn within the groups.
DESIGNS = [((100, 100), 40, True), ((100, 300), 80, False)]


def one_study(seed: int, sizes: tuple[int, int], rows: int, within: bool, folder: Path) -> dict:
    random = np.random.default_rng(seed)
    arm = np.repeat([0, 1], sizes)
    texts = [f"Answer number {row}" for row in range(len(arm))]
    truth = pd.Series(3 + TRUE_DIFFERENCE * arm + random.normal(0, 0.8, len(arm)), texts)
    llm = 0.7 * truth + BIAS * arm + random.normal(0, 0.4, len(arm))
    study = pd.DataFrame({"essay": texts, "arm": arm, "llm_envy": llm.to_numpy()})
    study.to_csv(path := folder / "study.csv", index=False)
    by = "arm" if within else None
    sheet = write_sheet(path, rows, folder / "sheet.csv", by=by, seed=seed, force=True)
    seen = truth[sheet["text"]].to_numpy()
    raters = [sheet.assign(rating=random.normal(seen + lean, 0.7).round()) for lean in (0, -0.3)]
    results = wassa_tf.compare(study, "arm", score="llm_envy", ratings=raters)
    return results["llm_envy"]["contrasts"][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    count = parser.parse_args().studies
    for design in DESIGNS:
        with tempfile.TemporaryDirectory() as folder:
            plain = [one_study(seed, *design, Path(folder)) for seed in range(count)]
        corrected = [contrast["corrected"] for contrast in plain]
        alone = [contrast["labels_alone"] for contrast in corrected]
        for name, estimates in (("LLM", plain), ("raters", alone), ("corrected", corrected)):
            low, high = np.transpose([estimate["interval"] for estimate in estimates])
            coverage = np.mean((low <= TRUE_DIFFERENCE) & (high >= TRUE_DIFFERENCE))
            print(f"{design} {name}: holds {coverage:.1%}, ±{np.mean(high - low) / 2:.2f}")


if __name__ == "__main__":
    main()
