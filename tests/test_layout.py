"""Which parts of the package may import which, wherever in a file the import stands."""

import ast
import re
from graphlib import TopologicalSorter

from tests.toy import ROOT

PACKAGE = ROOT / "wassa_tf"
FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"  # which only names the public functions
}


def imported_by(path):
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                found.add(name if name.removeprefix("wassa_tf.") in FILES else node.module)
    ours = {name.removeprefix("wassa_tf.") for name in found if name.startswith("wassa_tf.")}
    return ours & set(FILES)


IMPORTS = {module: imported_by(path) for module, path in FILES.items()}


def test_no_two_packages_import_each_other():
    pairs = {
        (module.partition(".")[0], other.partition(".")[0])
        for module, others in IMPORTS.items()
        for other in others
    }
    assert ("scoring", "models") in pairs
    assert {(one, other) for one, other in pairs if one < other and (other, one) in pairs} == set()


def test_no_files_import_each_other_in_a_circle():
    # The one exception: a task computes its metrics, which take their names from it.
    order = list(
        TopologicalSorter(IMPORTS | {"tasks.metrics": set()}).static_order()
    )  # a CycleError names the circle
    assert order.index("systems.recipe") < order.index("systems.head")


def test_scoring_needs_nothing_that_trains_or_checks_a_model():
    needed, waiting = set(), {module for module in FILES if module.startswith("scoring.")}
    while waiting:
        needed |= waiting
        waiting = set().union(*(IMPORTS[module] for module in waiting)) - needed
    assert {"encoder.int8.encoder", "systems.cloze.head"} <= needed
    unwanted = r"^(training|behaviour)\b|\.(fit\w*|job)$"
    assert [module for module in needed if re.search(unwanted, module)] == []
    assert not any('shipped_file("examples' in FILES[name].read_text("utf-8") for name in needed)
