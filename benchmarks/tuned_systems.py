"""Train IUCL and LLMPathy on the 2022 data, scaled down to fit a CPU, and print their figures.

    python benchmarks/tuned_systems.py CORPORA OUT [NAME ...]

Finished runs in OUT are kept, and an unfinished one carries on from its last epoch.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median


def runs(corpora: Path) -> dict[str, tuple[str, list[str], tuple[int, ...]]]:
    llama = corpora / "llm-labels/messages_train_ready_for_WS_llama.tsv"
    corrected = ["--llm-labels", str(llama), "--alpha", "4"]
    # Two layers need a higher rate than the whole model does. It was fixed before any run.
    top_two = ["--train-layers", "2", "--learning-rate", "1e-4"]
    llmpathy = ["--system", "llmpathy"]
    quick = [*llmpathy, *top_two, "--epochs", "5"]
    iucl = ["--system", "iucl", *top_two]
    return {
        "llmpathy-whole": ("empathy", llmpathy + corrected, (0,)),
        "llmpathy-top2-baseline": ("empathy", quick, (0, 42, 100)),
        "llmpathy-top2-alpha4": ("empathy", quick + corrected, (0, 42, 100)),
        "iucl-emotion": ("emotion", [*iucl, "--epochs", "4"], (0,)),
        "iucl-empathy": ("empathy", [*iucl, "--epochs", "3"], (0,)),
        "iucl-distress": ("distress", [*iucl, "--epochs", "3"], (0,)),
        "iucl-dem-empathy": ("empathy", ["--system", "iucl-dem", *top_two], (0,)),
    }


def main(corpora: Path, out: Path, chosen: list[str]) -> None:
    lines = []
    for name, (task, options, seeds) in runs(corpora).items():
        if chosen and name not in chosen:
            continue
        results = []
        for seed in seeds:
            folder = out / f"{name}-seed{seed}"
            if not folder.exists():
                fixed = ["--task", task, "--data", str(corpora), "--seed", str(seed)]
                command = [sys.executable, "-m", "wassa_tf", "train", *fixed, *options]
                subprocess.run([*command, "--out", str(folder)], check=True)
            results.append(json.loads((folder / "metrics.json").read_text()))
        for metric in ("macro_f1", "accuracy") if task == "emotion" else ("pearson", "ccc", "rmse"):
            values = [result[task][metric] for result in results]
            each = " ".join(f"{value:.3f}" for value in values)
            lines.append(f"{name:26}{metric:10}median {median(values):.3f}   seeds {each}")
    print("\n".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
