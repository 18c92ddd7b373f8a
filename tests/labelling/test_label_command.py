import io
import logging
import sys
from pathlib import Path

import pandas as pd
import pytest

from wassa_tf.corpora.reading import Corpus, read_corpus
from wassa_tf.labelling.constructs import RECORD_COLUMNS
from wassa_tf.labelling.endpoint import Endpoint
from wassa_tf.labelling.joining import attach_llm_labels
from wassa_tf.tables.columns import find_text_column

KEY = "made-up-key-1234"


@pytest.fixture
def label(wassa, server):
    Path("in.csv").write_text(
        "id,essay,age\n007,Those poor otters.,41\n008,,52\n", encoding="utf-8"
    )
    return lambda *more, url=server.url: wassa(
        "label", "in.csv", "--base-url", url, "--llm", "toy", *more
    )


def test_labels_follow_the_untouched_input(label, server):
    status, out, err = label("--task", "all")
    assert (status, out) == (0, "")
    assert "Labelled 1 of 2 essays: in.labelled.csv" in err
    table = pd.read_csv("in.labelled.csv", dtype={"id": str})
    assert list(table.columns[:5]) == [
        *("id", "essay", "age", "llm_empathy", "llm_empathy_sympathetic")
    ]
    assert table.loc[0, ["id", "llm_empathy", "llm_distress"]].tolist() == ["007", 4.5, 2]
    assert table.loc[0, ["llm_empathy_warm", "llm_distress_alarmed"]].tolist() == [3, 4]
    assert "no words" in table["llm_note"][1]
    request = server.requests[0]
    assert request.path == "/v1/chat/completions"
    assert [request.body[name] for name in ("model", "temperature", "top_p")] == ["toy", 0, 0.01]
    assert request.body["messages"][1]["content"] == '{"essay": "Those poor otters."}'


def test_the_output_joins_back_to_its_essays(label):
    Path("in.csv").write_text("id,essay\n1,- Those poor otters.\n", encoding="utf-8")
    label()
    joined = attach_llm_labels(read_corpus(Corpus("in.csv")), [Path("in.labelled.csv")])
    assert joined["llm_empathy"].tolist() == [4.5]


def test_the_plain_prompt_to_standard_output(label):
    table = pd.read_csv(io.StringIO(label("--prompt", "plain", "-o", "-")[1]))
    assert list(table.columns[3:]) == ["llm_empathy", *RECORD_COLUMNS]
    assert table["llm_empathy"][0] == 6


def test_a_second_run_asks_again_and_keeps_the_first(label, server):
    server.script = [server.rates(moved=3)]
    label()
    label("--run", 2)
    files = ("in.labelled.csv", "in.labelled-2.csv")
    assert [pd.read_csv(file)["llm_empathy"][0] for file in files] == [4, 4.5]


@pytest.mark.parametrize("options", [(), ("-o", "in.labelled.csv")])
def test_only_an_earlier_output_is_replaced_without_force(label, server, options):
    out = Path("in.labelled.csv")
    out.write_text("my,notes\n1,2\n", encoding="utf-8")
    status, _, err = label(*options)
    assert status == 2 and "--force" in err
    assert not server.requests and out.read_text(encoding="utf-8") == "my,notes\n1,2\n"
    assert label(*options, "--force").status == 0
    assert label(*options, "--task", "all").status == 0
    assert "llm_distress" in pd.read_csv(out)
    assert label("-o", "in.csv", "--force").status == 2


def test_the_default_name_keeps_the_labels_of_other_essays(label):
    label()
    Path("in.csv").write_text("id,essay,age\n009,Those poor seals.,41\n", encoding="utf-8")
    assert "other essays" in label().err
    assert label("-o", "in.labelled.csv").status == 0


def test_a_file_with_no_words_fails(label):
    Path("in.csv").write_text("id,essay\n1,...\n2,\n", encoding="utf-8")
    status, _, err = label()
    assert status == 1 and "No essay can be labelled: no words" in err
    assert not Path("in.labelled.csv").exists()


def test_the_settings_are_not_taken_for_essays(label):
    essay = "I feel so sorry for those poor otters, and for the people who tried to save them."
    Path("in.csv").write_text(f'id,Q4\n1,"{essay}"\n2,"{essay} Truly."\n', encoding="utf-8")
    label()
    assert find_text_column(pd.read_csv("in.labelled.csv"), None, "the output") == "Q4"


def test_mistakes_are_caught_before_anything_is_sent(label, server):
    assert label("-o", "in.csv")[0] == 2
    assert label("--text-column", "absent")[0] == 2
    assert label("--task", "emotion")[0] == 2
    assert label("--requests-per-minute", 0)[0] == 2
    for url in ("nonsense", server.url.replace("//", f"//me:{KEY}@"), f"{server.url}?key={KEY}"):
        status, _, err = label(url=url)
        assert status == 2 and "address" in err and KEY not in err
    Path("in.csv").write_text("essay,llm_empathy\nThose poor otters.,4\n", encoding="utf-8")
    assert "already has a column llm_empathy" in label()[2]
    assert not server.requests


@pytest.mark.parametrize("status", [200, 400, 401, 403, 404, 500])
def test_the_key_reaches_no_log_or_file(label, server, status, monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("WASSA_LLM_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    if status != 200:
        server.respond = lambda request: server.fails(status, f"Wrong key {KEY} (***{KEY[-8:]})")
    code, out, err = label()
    assert code == {200: 0, 400: 1, 401: 2, 403: 2, 404: 2, 500: 1}[status]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    files = {path: path.read_text("utf-8") for path in tmp_path.rglob("*") if path.is_file()}
    assert KEY[-8:] not in out + err + caplog.text + str(files)
    assert not any("otters" in text for path, text in files.items() if "cache" in path.parts)


def test_the_environment_adds_no_header_and_no_address(label, server, bystander, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}")
    for name in ("OPENAI_BASE_URL", "http_proxy", "all_proxy"):
        monkeypatch.setenv(name, bystander.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert label()[0] == 0
    assert KEY not in str(server.requests)
    assert "authorization" not in server.requests[0].headers
    assert not bystander.requests


def test_openais_key_is_chosen_only_for_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert Endpoint("https://api.openai.com/v1", "toy").key() == KEY
    assert Endpoint("http://api.openai.com/v1", "toy").key() == ""
    assert Endpoint("https://api.openai.com.example/v1", "toy").key() == ""


def test_a_redirect_is_not_followed(label, server, bystander):
    server.script = [server.fails(307, headers={"Location": bystander.url})]
    status, _, err = label()
    assert status == 2 and f"redirect to {bystander.url}" in err
    assert not bystander.requests


def test_a_missing_client_names_the_extra(label, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    for module in ("client", "labeller", "label_table"):
        monkeypatch.delitem(sys.modules, f"wassa_tf.labelling.{module}", raising=False)
    status, _, err = label()
    assert status == 1 and "pip install '.[label]'" in err
