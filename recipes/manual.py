"""The manual's tables of figures, written from the shipped models' own metrics.

In a page, a comment `<!-- figures: PATTERN -->` stands above each such table. The table has a row
for each figure whose name matches that regular expression, and a column for each model with one.
"""

import re
from pathlib import Path

from wassa_tf.models.catalogue import shipped_folders
from wassa_tf.models.folder import read_model

ROOT = Path(__file__).parent.parent
_MODELS = ("fast", "base", "large", "multilingual", "replies")
_TABLE = re.compile(r"(<!-- figures: (.+?) -->\n)(?:\|.*\n)*")


def pages() -> dict[Path, str]:
    """Each page of the manual, as it reads with today's figures."""
    figures = {
        name: dict(read_model(shipped_folders()[name]).metrics["studies"][1:]) for name in _MODELS
    }

    def table(found: re.Match[str]) -> str:
        every = dict.fromkeys(row for name in ("base", *_MODELS) for row in figures[name])
        rows = [row for row in every if re.search(found[2], row)]
        if not rows:
            raise ValueError(f"No figure's name matches {found[2]!r}.")
        models = [name for name in _MODELS if figures[name].keys() & set(rows)]
        lines = [
            ["", *(f"`{name}`" for name in models)],
            ["---"] * (1 + len(models)),
            *([row, *(figures[name].get(row, "") for name in models)] for row in rows),
        ]
        return found[1] + "".join(f"| {' | '.join(line)} |\n" for line in lines)

    paths = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return {path: _TABLE.sub(table, path.read_text("utf-8")) for path in paths}


def write_tables() -> None:
    """Bring every page's tables up to date."""
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
