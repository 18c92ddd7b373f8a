import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from wassa_tf.errors import InputError
from wassa_tf.schema import EMOTIONS, TASKS, TRAITS, WRITER_COLUMNS
from wassa_tf.tables import download
from wassa_tf.tables.corpus import load_training_data, read_corpus

LABELLED = "essay,empathy\nSo sad,6.5\nFine,1\n"


def test_the_corpora_resolve_to_the_2022_split(corpora):
    data = load_training_data([corpora], TASKS, details=WRITER_COLUMNS)
    assert (len(data.train), len(data.dev), data.train["writer"].nunique()) == (1860, 270, 372)
    assert list(data.dev) == ["essay", "id", "writer", "source", *TASKS, *WRITER_COLUMNS]
    assert data.dev.notna().all(axis=None)
    assert not set(data.train["writer"]) & set(data.dev["writer"])
    assert data.sources[-1] == "goldstandard_dev_2022.tsv"
    assert data.emotions == EMOTIONS
    assert "research" in data.terms


def test_the_other_corpora(corpora):
    def load(name):
        return load_training_data([corpora / name], ["empathy"], details=WRITER_COLUMNS)

    y2023, y2024, buechel = load("wassa2023").train, load("wassa2024").train, load("buechel2018")
    assert (len(y2023), y2023["writer"].nunique()) == (792, 59)
    assert set(y2023["emotion"]) == {"", *EMOTIONS}
    assert len(y2024) == 100
    assert y2024[list(WRITER_COLUMNS)].notna().all(axis=None)
    assert y2024["essay"].str.contains('"').any()
    assert not y2024["essay"].str.contains("\\", regex=False).any()
    assert (len(buechel.train), buechel.dev, buechel.terms[:9]) == (1860, None, "CC BY 4.0")


def test_an_official_folder_with_headerless_gold(saved, tmp_path):
    header = "essay\tspeaker_id"
    rows = "a\t1\t2\tHope/Sadness\nb\t2\t3\tAnger/Fear\nc\tunknown\t\tJoy\n"
    saved(f"{header}\tgold_empathy\temotion\n{rows}", "y/WASSA23_essay_level_with_labels_train.tsv")
    saved(f"{header}\nd\t1\n", "y/WASSA23_essay_level_dev.tsv")
    saved("7\t2\tFear\t1\t2\t3\t4\t5\t1.5\t2.5\t3.5\t4.5\n", "y/goldstandard_dev.tsv")
    data = load_training_data([tmp_path], ["empathy", "emotion"], details=TRAITS)
    assert data.train["emotion"].tolist() == ["sadness", "", "joy"]
    assert data.train["empathy"].fillna(0).tolist() == [2, 3, 0]
    assert data.train["writer"][2] == ""
    assert data.train["writer"][0] != data.dev["writer"][0]
    columns = [*TASKS, "personality_openness", "iri_empathic_concern"]
    assert data.dev.loc[0, columns].tolist() == [7, 2, "fear", 2, 4.5]


def test_gold_with_a_header_is_matched_by_id(saved):
    essays = saved("id,essay\n1,a\n2,b\n")
    corpus = read_corpus(essays, gold=saved("id,Empathy\n2,7\n1,3\n", "gold.csv"))
    assert corpus["empathy"].tolist() == [3, 7]
    with pytest.raises(InputError, match="same ids"):
        read_corpus(essays, gold=saved("id,empathy\n3,7\n1,3\n", "gold.csv"))
    with pytest.raises(InputError, match="1 rows of labels"):
        read_corpus(essays, gold=saved("1\t2\n", "gold.tsv"))


def test_a_users_own_labels(saved):
    path = saved("Who;essay;Warmth;mood\nann;a;-2,5;Calm\nbo;b;40;None\nbo;c;n/a;\n")
    data = load_training_data([path], ["empathy"], label_column="warmth", writer_column="who")
    assert data.scales == {"empathy": (-2.5, 40)}
    assert data.train["writer"].nunique() == 2
    assert (data.sources, data.terms) == (["answers.csv"], "")
    assert load_training_data([path], ["emotion"], label_column="mood").emotions == ("calm", "none")
    frame = pd.DataFrame({"essay": ["a", "b"], "distress": [0, 100]}, index=[5, 5])
    scaled = load_training_data([frame], ["distress"], scale=(0, 100))
    assert scaled.train["distress"].to_dict() == {0: 0, 1: 100}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LABELLED + "x,9\n", {}, r"row 3, column 'empathy': '9' .* 1 to 7.*--scale LOW HIGH"),
        (LABELLED + "x,high\n", {}, "row 3.*not a number"),
        ("essay,distress\na,1\n", {}, "no empathy labels.*WASSA"),
        (LABELLED, {"label_column": "warmth"}, "no column 'warmth'"),
        (LABELLED, {"scale": (7, 1)}, "no range"),
        (LABELLED, {"dev": pd.DataFrame({"essay": ["a"]})}, "--gold"),
        ('essay,w\na,"1,200"\nb,900\n', {"label_column": "w"}, "thousands"),
        ("essay,w\na,1\nb,2\nc,3\nd,4\nTotal,10\n", {"label_column": "w"}, "row of totals"),
    ],
)
def test_refused_training_files(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        load_training_data([saved(text)], ["empathy"], **options)


def test_only_details_that_are_read_are_checked(saved):
    path = saved("essay,empathy,gender,education,race,age\na,1,1,6,1,3\nb,2,2,6,1,40\n")
    load_training_data([path], ["empathy"])
    with pytest.raises(InputError, match="column 'age'"):
        load_training_data([path], ["empathy"], details=WRITER_COLUMNS)


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = 0, 200, LABELLED
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("WASSA_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("WASSA_CORPUS_URL", f"http://127.0.0.1:{server.server_port}/corpus")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "SHA256", hashlib.sha256(LABELLED.encode()).hexdigest())
        yield server
        server.shutdown()


def test_default_data_is_the_variable_then_the_folder_then_one_download(server, saved, monkeypatch):
    def sources():
        return load_training_data([], ["empathy"]).sources

    assert sources() == sources() == ["messages.csv"]
    assert server.requests == 1
    saved(LABELLED, "data/train.csv")
    assert sources() == ["train.csv"]
    monkeypatch.setenv("WASSA_DATA", str(saved(LABELLED, "mine.csv")))
    assert sources() == ["mine.csv"]


@pytest.mark.parametrize(("status", "message"), [(200, "hash differs"), (503, "503")])
def test_a_failed_download_keeps_nothing_and_names_the_example(server, tmp_path, status, message):
    server.status, server.body = status, "something else"
    with pytest.raises(InputError, match=f"{message}.*--data examples/train.csv --out"):
        load_training_data([], ["empathy"])
    assert not list((tmp_path / "cache/corpora").iterdir())
