"""The comparison's HTML report: the result in words, figures, tables and a methods paragraph."""

import re
from pathlib import Path

from wassa_tf.analysis import layout, methods, references
from wassa_tf.analysis.charts import charts
from wassa_tf.analysis.display import for_display
from wassa_tf.analysis.figures import META, Comparison, scores_in
from wassa_tf.analysis.findings import findings
from wassa_tf.reports import plots
from wassa_tf.reports.pages import write_page
from wassa_tf.tasks import Figures


def write_report(out: Path, comparison: Comparison) -> None:
    results = for_display(comparison.results)
    text, lesser = methods.paragraph(results), _lesser_classes(results)
    with plots.for_users_names():
        figures = [
            {"file": re.sub(r"\W+", "-", name), "caption": caption, **plots.to_files(chart)}
            for name, caption, chart in charts(results, comparison.points)
        ]
    main = {name: figures for name, figures in results.items() if name not in lesser}
    values = {
        "title": layout.title(results),
        "meta": results[META],
        "findings": findings(results),
        "figures": figures,
        "tables": layout.tables(main),
        "class_tables": layout.score_tables(lesser | {META: results[META]}),
        "methods": text,
        "references": references.cited_in(text),
    }
    write_page(out, "comparison.html", values)


def _lesser_classes(results: Figures) -> Figures:
    """The classes that were neither asked for nor labelled, whose rows would bury the scores'."""
    scores = scores_in(results)
    classes = {name: figures for name, figures in scores.items() if figures["kind"] != "score"}
    lesser = {name: figures for name, figures in classes.items() if "labels" not in figures}
    return {} if results[META]["tasks"] or len(lesser) == len(scores) else lesser
