"""The comparison's HTML report: plots of the groups, the tables and a methods paragraph."""

from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from wassa_tf.analysis import layout, methods
from wassa_tf.analysis.figures import META, Comparison, estimates_in, scores_in
from wassa_tf.reports import plots
from wassa_tf.reports.pages import write_page
from wassa_tf.tasks import Figures

_MOST_POINTS = 1000
_MOST_TILES = 6
_LONGEST_NAME = 22


def write_report(out: Path, comparison: Comparison) -> None:
    results = comparison.results
    text = methods.paragraph(results)
    values = {
        "title": layout.title(results),
        "meta": results[META],
        "tiles": _tiles(results),
        "charts": charts(comparison),
        "tables": layout.tables(results),
        "methods": text,
        "references": methods.references(text),
    }
    write_page(out, "comparison.html", values)


def charts(comparison: Comparison) -> list[tuple[str, Markup]]:
    """A caption and a plot for each score, and for each task's classes together."""
    meta, scores = comparison.results[META], scores_in(comparison.results)
    tasks: dict[str, list[str]] = {}
    for name, figures in scores.items():
        prefix = name.removesuffix(figures["output"])
        tasks.setdefault(f"{prefix[:-1]} {figures['task']}".strip(), []).append(name)
    means = "adjusted means" if layout.means_are_adjusted(comparison.results) else "means"
    drawn = []
    for position, (task, names) in enumerate(tasks.items()):
        first, points = scores[names[0]], comparison.points[names[0]]
        if first["kind"] != "score":
            chart = _classes([scores[name] for name in names], meta)
            shows = f"{means if first['groups'] else 'slopes'} and 95% intervals"
        elif first["groups"]:
            chart = _groups(first, *points, meta)
            shows = f"answers, with {means} and 95% intervals"
        else:
            chart, shows = _slope(first, *points, meta, position), "answers, and the fitted slope"
        if first["kind"] == "score" and first["n"] > _MOST_POINTS:
            shows = f"a random {_MOST_POINTS:,} {shows}"
        drawn.append((f"{task}: {shows}", plots.to_svg(chart)))
    return drawn


def _tiles(results: Figures) -> list[tuple[str, str, str]]:
    """The headline estimates, if there are few enough to take in at a glance."""
    tiles = []
    for name, figures in scores_in(results).items():
        single = [effect for effect in figures["effects"] if "difference" in effect]
        for entry in single or estimates_in(figures) if figures["kind"] == "score" else ():
            best = entry.get("corrected", entry)
            value, _, interval = layout.figure(best["difference"], best["interval"]).partition(" ")
            units = "in the score's units" if best is entry else "corrected, on the labels' scale"
            contrast = layout.contrast_name(entry, results[META])
            label = f"{layout.score_name(name, figures)}, {contrast}"
            tiles.append((label, value, f"95% CI {interval}, {units}"))
    return tiles if len(tiles) <= _MOST_TILES else []


def _group_names(figures: Figures, meta: Figures) -> list[str]:
    groups = layout.shown_groups(figures["groups"], meta)
    return [_plain(meta["group_labels"][group["group"]]) for group in groups]


def _plain(name: str) -> str:
    """Short, and never read as a formula."""
    short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return short.replace("$", r"\$")


def _some_rows(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:_MOST_POINTS]


def _groups(figures: Figures, groups: np.ndarray, scores: np.ndarray, meta: Figures) -> Figure:
    names = _group_names(figures, meta)
    chart, axes = plots.chart(_plain(figures["task"]) + " score", "", max(3, 0.4 * len(names)))
    rows = _some_rows(len(scores))
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(rows))
    for place, group in enumerate(layout.shown_groups(figures["groups"], meta)):
        own = groups[rows] == figures["groups"].index(group)
        dots = scores[rows][own], place + jitter[own]
        axes.plot(*dots, "o", color=plots.colour(place), alpha=0.4, ms=4.5, mew=0)
        if group["interval"]:
            axes.plot(group["interval"], [place, place], "|-", color=plots.INK, lw=1.5, ms=8)
        axes.plot(group["adjusted_mean"], place, "o", color=plots.INK, ms=6)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return chart


def _slope(
    figures: Figures, x: np.ndarray, scores: np.ndarray, meta: Figures, position: int
) -> Figure:
    chart, axes = plots.chart(
        _plain(meta["factors"][0]["name"]), _plain(figures["task"]) + " score"
    )
    rows = _some_rows(len(scores))
    axes.plot(x[rows], scores[rows], "o", color=plots.colour(position), alpha=0.4, ms=4.5, mew=0)
    ends = np.array([x.min(), x.max()])
    line = scores.mean() + figures["effects"][0]["difference"] * (ends - x.mean())
    axes.plot(ends, line, color=plots.INK)
    return chart


def _classes(classes: list[Figures], meta: Figures) -> Figure:
    """A row for each class, with a mark for each group, or for the slope."""
    names = _group_names(classes[0], meta)
    slope = f"change in probability per unit of {meta['factors'][0]['name']}"
    measure = "mean probability" if names else slope
    height = max(3, 1 + len(classes) * (0.12 + 0.07 * len(names)))
    chart, axes = plots.chart(measure.replace("$", r"\$"), "", height)
    for row, figures in enumerate(classes):
        groups = layout.shown_groups(figures["groups"], meta)
        marks = [(group["adjusted_mean"], group["interval"]) for group in groups]
        marks = marks or [(figures["effects"][0]["difference"], figures["effects"][0]["interval"])]
        for place, (value, interval) in enumerate(marks):
            y = row + 0.6 * ((place + 0.5) / len(marks) - 0.5)
            # Shapes as well as colours, for a page printed in black.
            axes.plot(value, y, "osD^v"[place % 5], color=plots.colour(place), ms=4)
            axes.plot(interval or [], [y, y] if interval else [], color=plots.colour(place), lw=1)
    if names:
        handles = axes.lines[: 2 * len(names) : 2]
        style = {"frameon": False, "fontsize": 9, "labelcolor": plots.INK}
        chart.legend(handles, names, loc="outside upper center", ncols=2, **style)
    else:
        axes.axvline(0, color=plots.GREY, lw=1, ls="--")
    shown = [_plain(it["output"].removeprefix(f"{it['task']}_")) for it in classes]
    axes.set_yticks(range(len(classes)), shown)
    axes.invert_yaxis()
    return chart
