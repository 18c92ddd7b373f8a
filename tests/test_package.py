import filecmp
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from tests.core_ops_only import run_module
from tests.toy import EXAMPLES, ROOT

pytestmark = pytest.mark.slow


def test_every_english_system_trains_predicts_and_exports_without_tensorflow_text():
    run_module("pytest", ROOT / "tests/training/test_recipes.py", "--basetemp=inner")


def test_the_wheel_predicts_away_from_the_checkout():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("site")
    program = "import wassa_tf.cli as cli; print(cli.__file__); cli.main()"
    command = ["predict", EXAMPLES / "essays.csv", "--model", "fast", "--report", "r.html"]
    ran = subprocess.run(
        [sys.executable, "-c", program, *command],
        env=os.environ | {"PYTHONPATH": str(Path("site").resolve())},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=True,
    )
    assert ran.stdout.startswith(str(Path("site").resolve()))
    assert pd.read_csv("essays.predictions.csv")["pred_empathy"].between(1, 7).all()
    assert Path("site/wassa_tf/examples/train.csv").exists()
    for path in filter(Path.is_file, ROOT.glob("saved_models/pretrained/**/*")):
        assert filecmp.cmp(path, "site/wassa_tf" / path.relative_to(ROOT))
