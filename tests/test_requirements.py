"""What would be installed elsewhere. These ask a package index: run `make requirements`."""

import itertools
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.toy import ROOT

# Slow too, because `-m "not slow"` replaces the default `-m "not index"`.
pytestmark = [pytest.mark.index, pytest.mark.slow]

PYPROJECT = ROOT / "pyproject.toml"
WINDOWS, MACOS, LINUX_ON_ARM = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "aarch64-manylinux_2_28",
)
PYTHON = (ROOT / ".python-version").read_text("utf-8").strip()


def resolve(*arguments):
    """The version of each package that would be installed, with no compiler."""
    # These two are pure Python, and published only as source.
    wheels = ["--only-binary=:all:", "--no-binary=empath", "--no-binary=pyspark"]
    command = [sys.executable, "-m", "uv", "pip", "compile", *wheels, *arguments]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8")
    if ran.returncode:
        raise LookupError(ran.stderr)
    return dict(re.findall(r"^([\w.-]+)==(\S+)", ran.stdout, re.MULTILINE))


@pytest.mark.parametrize("system", [WINDOWS, MACOS, LINUX_ON_ARM])
def test_the_requirements_resolve(system):
    found = resolve(
        PYPROJECT, "--all-extras", f"--python-platform={system}", f"--python-version={PYTHON}"
    )
    assert "tensorflow" in found
    assert ("tensorflow-text" in found) == (system != WINDOWS)


def test_resolving_fails_where_there_is_no_wheel():
    Path("text.in").write_text("tensorflow-text>=2.22,<2.23", "utf-8")
    with pytest.raises(LookupError, match="No solution"):
        resolve("text.in", f"--python-platform={WINDOWS}")


def test_every_floor_can_be_installed_so_that_make_lowest_tests_it():
    project = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
    pythons = SpecifierSet(project["requires-python"])
    allowed = list(pythons.filter(f"3.{minor}" for minor in range(30)))
    assert allowed == [PYTHON]

    lowest = resolve(
        *(PYPROJECT, "--all-extras", "--resolution=lowest-direct"),
        *("--python-platform=x86_64-manylinux_2_28", f"--python-version={PYTHON}"),
    )
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "all"]
    for needed in map(Requirement, itertools.chain(project["dependencies"], *extras)):
        (floor,) = (it.version for it in needed.specifier if it.operator in (">=", "=="))
        assert Version(lowest[canonicalize_name(needed.name)]) == Version(floor), needed
