"""The frame that every HTML report shares. A report loads nothing and runs no script."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from wassa_tf import __version__
from wassa_tf.reports import layout, plots


def templates() -> jinja2.Environment:
    """The reports' frame, style and parts. Whatever is put into them is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wassa_tf.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters |= {
        "number": layout.number,
        "heading": layout.heading,
        "span": layout.span,
        "count": "{:,}".format,
        "colour": lambda position: f"colour-{position % len(plots.COLOURS)}",
    }
    return environment


def write_page(out: str | Path, template: str, values: Mapping[str, Any]) -> None:
    """Fill the file `template` with `values`, and write it to `out`."""
    page = templates().get_template(template).render(values)
    Path(out).write_text(page, encoding="utf-8", errors="replace")
