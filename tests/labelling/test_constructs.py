import hashlib
import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wassa_tf.errors import InputError
from wassa_tf.labelling.constructs import read_construct, shipped_constructs
from wassa_tf.labelling.prompts import Prompt

START = 'name = "envy"\ndefinition = "The writer wants what {another} has."\n'
SCALE = START + "scale = [1, 5]\n"


@pytest.fixture
def label(wassa, server):
    Path("in.csv").write_text("id,essay\n1,Why her?\n2,Good for her.\n3,\n", encoding="utf-8")

    def run(construct, *more):
        Path("envy.toml").write_text(construct, encoding="utf-8-sig")
        options = ("--base-url", server.url, "--llm", "toy", "--construct", "envy.toml")
        return wassa("label", "in.csv", *options, *more)

    return run


def labelled():
    return pd.read_csv("in.labelled.csv")


def test_items_are_averaged_with_the_reversed_ones_turned(label, server):
    server.respond = lambda request: server.says('{"envious": 5, "glad for them": 2}')
    items = 'items = ["envious", "Glad for them"]\nreversed = ["Glad for them"]\n'
    assert label(SCALE + items + '[[examples]]\ntext = "Not fair."\nrating = 4\n').status == 0
    first = labelled().iloc[0]
    assert first[["llm_envy", "llm_envy_glad_for_them", "llm_model"]].tolist() == [4.5, 2, "toy"]
    asked = server.requests[0].body["messages"][0]["content"]
    assert "wants what {another} has" in asked and '{"essay": "Not fair.", "envy": 4}' in asked
    assert "from 1 (not at all) to 5 (extremely)" in asked and "news" not in asked


def test_a_class_is_named_and_two_runs_can_be_compared(label, server, wassa):
    answers = {"Why her?": "YES", "Good for her.": "no"}
    server.respond = lambda request: server.says(json.dumps({"envy": answers[request.essay]}))
    for run in (1, 2):
        label(START + 'classes = ["yes", "no"]', "--run", run)
    assert labelled()[["llm_envy", "llm_envy_yes"]][:2].to_numpy().tolist() == [
        ["yes", 1],
        ["no", 0],
    ]
    agreement = wassa("agreement", "in.labelled.csv", "in.labelled-2.csv", "--json").out
    assert json.loads(agreement) == {"envy": {"alpha": 1, "n": 2}}
    answers["Why her?"] = "maybe"
    assert "not one of 'yes', 'no'" in label(START + 'classes = ["yes", "no"]', "--run", 3).err


def test_the_recorded_hash_follows_the_content_and_not_the_layout(label):
    hashes = []
    for construct in (SCALE, "# Mine\nscale=[1,5]\n" + START, SCALE.replace("wants", "craves")):
        label(construct)
        hashes.append(labelled()["llm_construct"][0])
    assert hashes[0] == hashes[1] != hashes[2] and hashes[0].startswith("envy@")


@pytest.mark.parametrize(
    ("construct", "fault"),
    [
        ('name = "envy"\nscale = [1, 5]', "'definition' is missing"),
        (SCALE.replace("envy", "note"), "'name'"),
        (START, "'scale' or 'classes'"),
        (SCALE + 'classes = ["a", "b"]', "'scale' or 'classes'"),
        *((START + f"scale = {scale}", "'scale'") for scale in ("[5, 1]", '"1-5"', "[0, 0.5]")),
        (START + 'classes = ["yes"]', "'classes'"),
        (START + 'classes = ["yes", "Yes"]', "'classes'"),
        (SCALE + 'itmes = ["envious"]', "'itmes'"),
        (SCALE + 'items = "envious"', "'items'"),
        (SCALE + 'items = ["envious"]\nreversed = ["glad"]', "'reversed'"),
        (SCALE + 'examples = [{text = "Why her?", rating = 9}]', "'examples'"),
        (SCALE + 'examples = ["Why her?"]', "'examples'"),
        (SCALE.replace('"envy"', "“envy”"), "line 1"),
    ],
)
def test_a_wrong_file_is_refused_by_its_key(label, server, construct, fault):
    status, _, err = label(construct)
    assert status == 2 and fault in err and "envy.toml" in err
    assert not server.requests


VALUES = st.recursive(
    st.one_of(st.integers(-2, 7), st.booleans(), st.sampled_from(["", "a", "b", "envy"])),
    lambda inner: st.lists(inner, max_size=3),
)


@given(st.dictionaries(st.sampled_from(["name", "scale", "classes", "items", "examples"]), VALUES))
def test_any_file_gives_a_prompt_or_a_refusal(content):
    content = {"name": "envy", "definition": "Wanting.", "scale": [1, 5]} | content
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in content.items())
    Path("any.toml").write_text("".join(lines), encoding="utf-8")
    with suppress(InputError):
        prompt = Prompt(read_construct(Path("any.toml")))
        lowest = dict.fromkeys(prompt.keys, (*prompt.construct.scale, *prompt.construct.classes)[0])
        assert prompt.parse(json.dumps(lowest)) == lowest


def test_batsons_files_ask_what_earlier_releases_did_so_that_cached_labels_hold():
    def digest(construct):
        asked = [Prompt(construct).messages("x", remind=True), Prompt(construct).schema()]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]

    found = [(digest(each), digest(each.without_items())) for each in shipped_constructs("all")]
    assert found == [("8be450b6d40d", "2f921127f2e0"), ("c625c6e0fa10", "42bd418d52a7")]
