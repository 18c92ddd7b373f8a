import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from tests.toy import CASES
from wassa_tf.corpora import download
from wassa_tf.corpora.labels import requested_kinds
from wassa_tf.corpora.leaks import overlap, people, writer_groups
from wassa_tf.corpora.loading import load_training_data
from wassa_tf.corpora.locating import locate
from wassa_tf.corpora.reading import Corpus, read_corpus
from wassa_tf.errors import InputError
from wassa_tf.schema import TRAITS, WRITER_COLUMNS
from wassa_tf.tasks import SHIPPED, OneOf, Score, SeveralOf
from wassa_tf.tasks.shipped import EMOTION, EMPATHY, TURN_TASKS

LABELLED = "essay,empathy\nSo sad,6.5\nFine,1\n"


def load(data, *tasks, dev=None, writer_column=None, **settings):
    settings["columns"] = {"writer_column": writer_column}
    studies, dev = locate(data, dev)
    return load_training_data(studies, requested_kinds(tasks or ["empathy"]), dev, **settings)


def study(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(essay=[f"essay {number}" for number in range(len(frame))])


def test_the_corpora_resolve_to_the_2022_split(corpora):
    data = load(corpora, "all", details=WRITER_COLUMNS)
    assert (len(data.train), len(data.dev), data.train["writer"].nunique()) == (1860, 270, 372)
    assert data.dev.notna().all(axis=None)
    assert not set(data.train["writer"]) & set(data.dev["writer"])
    assert data.sources[-1] == "goldstandard_dev_2022.tsv"
    assert data.tasks == SHIPPED
    assert "research" in data.terms
    assert data.published


def test_the_other_corpora(corpora):
    y2023 = load(corpora / "wassa2023", "emotion")
    assert (len(y2023.train), y2023.train["writer"].nunique()) == (792, 59)
    assert y2023.tasks["emotion"] == SeveralOf("emotion", tuple(sorted([*EMOTION.classes, "hope"])))
    y2024 = load(corpora / "wassa2024", details=WRITER_COLUMNS).train
    assert len(y2024) == 100
    assert y2024[list(WRITER_COLUMNS)].notna().all(axis=None)
    assert y2024["essay"].str.contains('"').any()
    assert not y2024["essay"].str.contains("\\", regex=False).any()
    buechel = load(corpora / "buechel2018")
    assert (len(buechel.train), buechel.dev, buechel.terms[:9]) == (1860, None, "CC BY 4.0")


def test_an_official_folder_with_headerless_gold(saved, tmp_path):
    header = "essay\tspeaker_id"
    rows = "a\t1\t2\tHope/Sadness\nb\t2\t3\tAnger/Fear\nc\tunknown\t\tJoy\n"
    saved(f"{header}\tgold_empathy\temotion\n{rows}", "y/WASSA23_essay_level_with_labels_train.tsv")
    saved(f"{header}\nd\t1\n", "y/WASSA23_essay_level_dev.tsv")
    saved("7\t2\tFear\t1\t2\t3\t4\t5\t1.5\t2.5\t3.5\t4.5\n", "y/goldstandard_dev.tsv")
    data = load(tmp_path, "empathy", "emotion:class", details=TRAITS)
    assert data.tasks["emotion"] == EMOTION
    taught = EMOTION.targets(data.train["taught_emotion"])
    assert np.isnan(taught[1]).all()
    assert [EMOTION.classes[row.argmax()] for row in taught[[0, 2]]] == ["sadness", "joy"]
    assert data.train["true_empathy"].fillna(0).tolist() == [2, 3, 0]
    assert data.train["writer"][2] == ""
    assert data.train["writer"][0] != data.dev["writer"][0]
    columns = [*(it.true for it in data.tasks.values()), "personality_openness"]
    assert data.dev.loc[0, columns].tolist() == [7, "fear", 2]


def test_gold_with_a_header_is_matched_by_id(saved):
    def read(gold):
        return read_corpus(Corpus(saved("id,essay\n1,a\n2,b\n"), gold=gold), [EMPATHY])

    assert read(saved("id,Empathy\n2,7\n1,3\n", "gold.csv"))["true_empathy"].tolist() == [3, 7]
    with pytest.raises(InputError, match="same ids"):
        read(saved("id,empathy\n3,7\n1,3\n", "gold.csv"))
    with pytest.raises(InputError, match="1 rows of labels"):
        read(saved("1\t2\n", "gold.tsv"))


def test_a_users_own_labels(saved):
    path = saved("Who;essay;Warmth;mood\nann;a;-2,5;Calm\nbo;b;40;None\nbo;c;n/a;\n")
    data = load(path, label_column="warmth", writer_column="who")
    assert data.tasks == {"empathy": Score("empathy", (-2.5, 40), column="warmth")}
    assert data.train["writer"].nunique() == 2
    assert (data.sources, data.terms, data.published) == (["answers.csv"], "", False)
    assert load(path, "mood").tasks == {"mood": OneOf("mood", ("calm", "none"))}
    frame = pd.DataFrame({"essay": ["a", "b"], "distress": [0, 100]}, index=[5, 5])
    assert load(frame, "distress", scale=(0, 100)).train["true_distress"].to_dict() == {
        0: 0,
        1: 100,
    }


@pytest.mark.parametrize(
    ("request_", "labels", "task"),
    [
        ("age", [20, 35, 99, 80], Score("age", (20, 99))),
        ("Q7: how much", ["1", "2,5", "9", ""], Score("Q7_how_much", (1, 9))),
        ("x", [0, 1, 1, 0], OneOf("x", ("0", "1"))),
        ("x:score", [0, 1, 1, 0], Score("x", (0, 1))),
        ("x:class", [1, 2, 3, 1], OneOf("x", ("1", "2", "3"))),
        ("x", ["Low", "high", "medium", "low"], OneOf("x", ("high", "low", "medium"))),
        ("x", ["work", "friends/family", "work"], OneOf("x", ("friends/family", "work"))),
        ("x", ["a", "b", "b, a", "c;a"], SeveralOf("x", ("a", "b", "c"))),
    ],
)
def test_a_tasks_kind_is_read_from_its_labels_unless_it_is_given(request_, labels, task):
    column = request_.removesuffix(":score").removesuffix(":class")
    assert load(study(**{column: labels}), request_).tasks == {task.name: task}


@pytest.mark.parametrize("code", [-99, -9, 99, 999, -77, 98])
@pytest.mark.parametrize("task", ["empathy", "rating"])
def test_a_code_for_no_answer_is_a_missing_label(task, code):
    data = load(study(**{task: [1, 4, 7, code, 2]}), task)
    assert data.tasks[task].scale == (1, 7)
    assert data.train[f"taught_{task}"].isna().tolist() == [False, False, False, True, False]


def test_the_training_files_that_users_bring(caplog):
    caplog.set_level("INFO", "wassa_tf")
    data = load(CASES / "training/missing-99.csv", label_column="rating")
    assert data.train["true_empathy"].isna().sum() == 2
    assert data.tasks["empathy"].scale[0] >= 1
    assert "'-99' for a missing label, in 2 cell" in caplog.text
    assert len(set(people(load(CASES / "training/user-id.csv").train))) == 50
    with pytest.raises(InputError, match=r"(?=.*'-99' in row \d+)(?=.*'sad' in row \d+)"):
        load(CASES / "training/emotion-typo.csv", "emotion")


def test_a_panels_id_outranks_the_id_of_a_response():
    rows = study(ResponseId=["R1", "R2", "R3"], PROLIFIC_PID=["a", "a", "b"], empathy=[1, 2, 3])
    assert load(rows).train["writer"].tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("named", [None, "participant"])
def test_an_id_is_one_writer_in_the_development_file_whatever_its_column(named):
    dev = study(participant_id=[2, 3], empathy=[1, 2])
    data = load(study(participant=[1, 2], empathy=[1, 2]), dev=dev, writer_column=named)
    assert overlap(data.train, data.dev).unseen.tolist() == [False, True]


def test_two_studies_with_one_name_and_the_same_ids_merge_only_for_splits(saved, caplog):
    caplog.set_level("INFO", "wassa_tf")
    rows = "writer,essay,empathy\n1,a,1\n2,b,7\n"
    train = load([saved(rows, "a/train.csv"), saved(rows, "b/train.csv")]).train
    assert train["study"].unique().tolist() == ["a/train.csv", "b/train.csv"]
    assert (len(set(writer_groups(train))), len(set(people(train)))) == (2, 4)
    assert "2 writers' ids are in more than one training file" in caplog.text


@pytest.mark.parametrize("scale", [(0, 100), (1, 5)])
def test_each_study_labels_its_own_tasks_on_its_own_scale(scale):
    first = study(worry=np.linspace(1, 9, 40), mood=["up", "down"] * 20)
    same, other = study(worry=np.linspace(2, 9, 40)), study(worry=np.linspace(*scale, 40))
    data = load([first, same, other, study(joy=[1, 2, 3])], "worry", "mood", "joy")
    assert [task.scale for task in data.tasks.values() if task.kind == "score"] == [(1, 9), (1, 3)]
    assert data.train["true_worry"].notna().sum() == 80
    assert data.train["taught_worry"][40:80].tolist() == same["worry"].tolist()
    ours, theirs = data.train["taught_worry"][:80], data.train["taught_worry"][80:120]
    assert (theirs.mean(), theirs.std()) == pytest.approx((ours.mean(), ours.std()))


def test_one_slip_in_a_second_study_is_not_taken_for_a_scale():
    with pytest.raises(InputError, match="'55' is off the scale"):
        load([study(empathy=[1, 7]), study(empathy=[*np.linspace(1, 7, 30), 55])])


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
        load(saved(text), **options)


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (["gratitud"], "no gratitud labels.*'note'"),
        (["x", "x_low"], "'x_low'"),
        (["note"], "'note'"),
        (["x:number"], ":score"),
    ],
)
def test_refused_tasks(tasks, message):
    with pytest.raises(InputError, match=message):
        load(study(x=[1, 2, 3], x_low=[1, 2, 3], note=[1, 2, 3]), *tasks)


def test_only_details_that_are_read_are_checked(saved):
    path = saved("essay,empathy,gender,education,race,age\na,1,1,6,1,3\nb,2,2,6,1,40\n")
    load(path)
    with pytest.raises(InputError, match="column 'age'"):
        load(path, details=WRITER_COLUMNS)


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
        return load([]).sources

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
        load([])
    assert not list((tmp_path / "cache/corpora").iterdir())


def test_three_numbers_with_no_header_are_a_turns_labels_and_never_an_essays(saved):
    corpus = Corpus(saved("essay\na\nb\n"), gold=saved("3\t2\t4\n1\t0\t5\n", "gold.tsv"))
    assert read_corpus(corpus, TURN_TASKS).filter(like="true_").iloc[0].tolist() == [3, 2, 4]
    with pytest.raises(InputError, match="no header"):
        read_corpus(corpus, list(SHIPPED.values()))


@pytest.mark.parametrize(
    ("request_", "labels", "task"),
    [
        ("x", [-3, 0, 3, -9], Score("x", (-3, 3))),
        ("x", [1, 4, 7, -1], Score("x", (1, 7))),
        ("x", [-1, 0, 2, 5], Score("x", (-1, 5))),
        ("x", [-5, 0, 5, -9], Score("x", (-5, 5))),
        ("x", [-10, -8, 10, -9], Score("x", (-10, 10))),
        ("x", [0, 1, 1, -99], OneOf("x", ("0", "1"))),
        ("x:class", [1, 2, 3, 99], OneOf("x", ("1", "2", "3"))),
        ("x", ["accepted", "refused", "n/a"], OneOf("x", ("accepted", "refused"))),
        ("emotion", [1.5, 4, 9], Score("emotion", (1.5, 9))),
        ("चिंता", [1, 2, 3], Score("चिंता", (1, 3))),
    ],
)
def test_codes_and_words_are_taken_for_what_they_are(request_, labels, task):
    assert load(study(**{task.name: labels}), request_).tasks == {task.name: task}


def test_a_column_is_found_by_its_exact_name_first():
    assert load(study(Q11=[1, 2, 3], Q1_1=[4, 5, 6]), "Q1_1").tasks["Q1_1"].scale == (4, 6)


def test_a_development_set_on_another_scale_is_refused():
    with pytest.raises(InputError, match="one scale"):
        load(study(x=[1, 4, 7]), "x", dev=study(x=[0, 50, 100]))


def test_only_a_releases_own_file_is_published(saved):
    assert load(saved(LABELLED, "trac3_EMP_train.csv")).published
    assert not load(saved(LABELLED, "trac3_EMP_train_mine.csv")).published
    assert not load(saved(LABELLED, "messages.csv")).published
