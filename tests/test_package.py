import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from tests.toy import EXAMPLES, ROOT


@pytest.mark.slow
def test_the_wheel_predicts_away_from_the_checkout():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("site")
    program = "import wassa_tf.cli as cli; print(cli.__file__); cli.main()"
    ran = subprocess.run(
        [sys.executable, "-c", program, "predict", EXAMPLES / "essays.csv", "--report", "r.html"],
        env=os.environ | {"PYTHONPATH": str(Path("site").resolve())},
        capture_output=True,
        text=True,
        check=True,
    )
    assert ran.stdout.startswith(str(Path("site").resolve()))
    assert pd.read_csv("essays.predictions.csv")["pred_empathy"].between(1, 7).all()
    assert Path("site/wassa_tf/examples/train.csv").exists()
