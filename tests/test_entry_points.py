import inspect
import re

import pytest
import yaml

import wassa_tf
from tests.toy import EXAMPLES, ROOT


def test_the_version_is_the_same_everywhere(wassa):
    version = wassa_tf.__version__
    assert wassa("--version")[:2] == (0, f"wassa_tf {version}\n")
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == version


@pytest.mark.parametrize(
    "arguments",
    [
        ("predict", EXAMPLES / "essays.csv", "--model", "fast", "--model=base"),
        ("predict", EXAMPLES / "essays.csv", "-oa.csv", "--out", "b.csv"),
        ("train", "--data", EXAMPLES / "train.csv", "--scale", -3, 3, "--scale", 1, 7),
    ],
)
def test_an_option_that_takes_one_value_is_refused_twice(wassa, arguments):
    ran = wassa(*arguments)
    assert ran.status == 2
    assert "more than once" in ran.err


@pytest.mark.parametrize("name", wassa_tf.__all__)
def test_a_public_name_is_listed_and_documents_each_argument(name):
    assert name in dir(wassa_tf)
    public = getattr(wassa_tf, name)
    for argument in inspect.signature(public).parameters.values():
        assert argument.kind not in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL)
        assert re.search(rf"^\s+{argument.name}:", public.__doc__, re.MULTILINE), argument.name
