"""Train IUCL and LLMPathy on the 2022 data, and print their figures.

    python benchmarks/tuned_systems.py CORPORA OUT [PREFIX ...]

The runs whose names start with `published` follow the papers, and most of them need a GPU. Those
that start with `top2` tune only two layers, to fit a CPU. With no prefix, it takes both kinds.
Finished runs in OUT are kept, and an unfinished one carries on from its last epoch.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

SEEDS = (0, 42, 100)  # the first three of LLMPathy's five


def runs(corpora: Path) -> dict[str, tuple[str, list[str], tuple[int, ...]]]:
    llama = corpora / "llm-labels/messages_train_ready_for_WS_llama.tsv"
    corrected = ["--llm-labels", str(llama), "--alpha", "4"]
    # Two layers need a higher rate than the whole model does. It was fixed before any run.
    top_two = ["--train-layers", "2", "--learning-rate", "1e-4"]
    llmpathy = ["--system", "llmpathy"]
    quick = [*llmpathy, *top_two, "--epochs", "5"]
    iucl, with_demographics = ["--system", "iucl"], ["--system", "iucl-dem"]
    return {
        "published-iucl-emotion": ("emotion", iucl, SEEDS),
        "published-llmpathy-baseline": ("empathy", llmpathy, SEEDS),
        "published-llmpathy-alpha4": ("empathy", llmpathy + corrected, SEEDS),
        "published-iucl-empathy": ("empathy", iucl, SEEDS),
        "published-iucl-distress": ("distress", iucl, SEEDS),
        "published-iucl-dem-empathy": ("empathy", with_demographics, SEEDS),
        "top2-llmpathy-baseline": ("empathy", quick, SEEDS),
        "top2-llmpathy-alpha4": ("empathy", quick + corrected, SEEDS),
        "top2-iucl-empathy": ("empathy", [*iucl, *top_two, "--epochs", "3"], (0,)),
        "top2-iucl-distress": ("distress", [*iucl, *top_two, "--epochs", "3"], (0,)),
        "top2-iucl-emotion": ("emotion", [*iucl, *top_two, "--epochs", "4"], (0,)),
        "top2-iucl-dem-empathy": ("empathy", with_demographics + top_two, (0,)),
    }


def main(corpora: Path, out: Path, chosen: list[str]) -> None:
    lines = []
    for name, (task, options, seeds) in runs(corpora).items():
        if chosen and not name.startswith(tuple(chosen)):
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
            lines.append(f"{name:30}{metric:10}median {median(values):.3f}   seeds {each}")
    print("\n".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
