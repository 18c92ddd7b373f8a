"""The README's and the docs' commands and snippets, run page by page with the real models.

They get less data than a reader has, so that a slow machine is soon done.
A comment `<!-- not run: why -->` on the line before a block leaves it out.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests.labelling.stand_in import serve
from tests.toy import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run: .+? -->\n)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
COMMANDS = {"wassa": [], "python predict.py": ["predict"], "python train.py": ["train"]}

llm = pytest.fixture(serve, name="llm")


@pytest.fixture
def less_data(own_folder):
    """The first third of examples/train.csv."""
    shutil.copytree(EXAMPLES, "examples")
    pd.read_csv("examples/train.csv")[:51].to_csv("examples/train.csv", index=False)


def blocks_to_run(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    elsewhere = ("text", "r")  # `make r` runs R's
    return [(kind, code) for left_out, kind, code in blocks if not (left_out or kind in elsewhere)]


def run_line(line, wassa):
    line = line.removeprefix(".venv/bin/")
    if line.startswith("make "):  # which would install, and run these tests again
        subprocess.run([*shlex.split(line, comments=True), "--dry-run"], cwd=ROOT, check=True)
        return
    (program,) = (name for name in COMMANDS if line.startswith(f"{name} "))
    ran = wassa(*COMMANDS[program], *shlex.split(line.removeprefix(program), comments=True))
    assert ran.status == 0, f"{line}\n{ran.err}"


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(blocks_to_run, PAGES)], ids=lambda page: page.name)
def test_the_commands_and_snippets_run(page, wassa, llm, less_data):
    names = {}
    for kind, code in blocks_to_run(page):
        assert kind in ("sh", "python"), f"mark this block as sh, python or text:\n{code}"
        if kind == "python":
            exec(code, names)
        else:
            for line in code.replace("http://localhost:8080/v1", llm.url).splitlines():
                run_line(line, wassa)
    shutil.rmtree("saved_models", ignore_errors=True)  # an export is large


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = Path(page.parent, target) if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
