"""What the models may be used for."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES, ROOT
from wassa_tf.corpora.releases import terms_of
from wassa_tf.files import sha256_of

RESTRICTED = "Not for commercial use"


def card(folder):
    return Path(folder, "README.md").read_text("utf-8")


def test_a_card_inherits_the_terms_of_every_model_before_it(toy_encoder):
    essays = pd.read_csv(EXAMPLES / "train.csv")[:45]
    train = partial(wassa_tf.train, task="distress", behaviour=False, precision="float32")
    credit = "letters: their writers' ratings; a made-up study; CC BY-NC 4.0"
    train(wassa_tf.Corpus(essays, terms=credit), system="base", encoder=toy_encoder, out="first")
    train(essays, start_from="first", out="second")
    train(essays, start_from="second", out="third")
    for folder in ("first", "second", "third"):
        assert credit in card(folder) and RESTRICTED in card(folder)


@pytest.mark.parametrize("name", ["pvg", "replies"])
def test_a_shipped_card_states_its_restrictions(name):
    text = card(ROOT / "saved_models/pretrained" / name)
    assert RESTRICTED in text
    assert ("EPITOME's notice" in text) == (name == "replies")


def test_the_essays_of_2023_are_credited():
    assert "Omitaomu et al., 2022" in terms_of(Path("WASSA23_essay_level_with_labels_train.tsv"))


@pytest.mark.slow
def test_the_readmes_command_for_a_company_needs_no_shipped_model(toy_encoder):
    """It runs in a copy of the package that has no models, beside data that it must not take."""
    (command,) = re.findall(r"^python train.py (.*open-corpus.*)$", card(ROOT), re.MULTILINE)
    shutil.copytree(ROOT / "wassa_tf", "wassa_tf")
    shutil.copytree(EXAMPLES, "examples")
    pd.read_csv("examples/train.csv")[:45].to_csv("stand-in.csv", index=False)
    program = (
        "import wassa_tf.cli, wassa_tf.corpora.download as download;"
        f"download.SHA256 = {sha256_of(Path('stand-in.csv'))!r}; wassa_tf.cli.main()"
    )
    arguments = ["train", *shlex.split(command)]
    arguments[arguments.index("--encoder") + 1] = toy_encoder
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "WASSA_CORPUS_URL": f"http://127.0.0.1:{server.server_port}/stand-in.csv",
            "WASSA_CACHE": "cache",
            "WASSA_DATA": "examples",
            "PYTHONPATH": ".",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", program, *arguments]
        subprocess.run(command, env=os.environ | settings, check=True)
        server.shutdown()
    text = card("open-model")
    assert "Read from `messages.csv`." in text and "CC BY 4.0" in text
    assert RESTRICTED not in text and "adapted from" not in text
