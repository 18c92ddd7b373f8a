"""The comparison's figures, from results that are ready for display."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wassa_tf.analysis import display, layout
from wassa_tf.analysis.figures import META, Points
from wassa_tf.reports import plots
from wassa_tf.tasks import Figures

_MOST_POINTS = 1000
_MOST_ESTIMATES = 15  # which fit on a page
_MARKERS = "osD^v"  # shapes as well as colours, for a page printed in black
_DOTS: dict[str, Any] = {"alpha": 0.35, "ms": 4, "mew": 0, "ls": ""}
_LINE_INCHES = 0.16
_CHARACTERS_ACROSS = 44  # of a chart beside its axis's name, in its tick labels' font


def charts(results: Figures, points: dict[str, Points]) -> Iterator[tuple[str, str, Figure]]:
    """The name, caption and figure of each score, and of each task's classes together."""
    meta, means = results[META], "adjusted " * layout.means_are_adjusted(results) + "means"
    points = {display.score_name(name, results[name]): own for name, own in points.items()}
    for task, units in display.by_task(results):
        first = units[0]
        if corrected := _corrected_estimates(units, meta):
            some = f"the first {_MOST_ESTIMATES} " * (len(corrected) > _MOST_ESTIMATES)
            caption = f"{task}: {some}corrected estimates and 95% intervals"
            yield f"{task} corrected", caption, _corrected(corrected[:_MOST_ESTIMATES], first)
        measure = "score" if first["kind"] == "score" else "probability"
        label = "uncorrected " * ("labels" in first) + f"{task} {measure}"
        if first["kind"] != "score":
            chart = _classes(units, meta, label)
            shows = f"{means if first['groups'] else 'slopes'} and 95% intervals"
        else:
            own = points[task]
            shows = f"a random {_MOST_POINTS:,} " * (first["n"] > _MOST_POINTS) + "answers, with "
            if own.fit is not None:
                chart, shows = _slopes(own, meta, label), f"{shows}the fit and its 95% band"
            elif len(meta["factors"]) > 1:
                chart, shows = _crossed(first, meta, label), f"{means} and 95% intervals"
            else:
                chart, shows = _groups(first, own, meta, label), f"{shows}{means} and 95% intervals"
        yield task, f"{task}{', uncorrected' * ('labels' in first)}: {shows}", chart


def _wrapped(names: Sequence[str], width: int = 18, most_lines: int = 4) -> list[str]:
    """Names in short lines. A long one loses its middle, and any that then match are numbered."""
    shown = []
    for name in names:
        lines = textwrap.wrap(name, width)
        if len(lines) > most_lines:
            lines = [*lines[: most_lines - 2], f"…{lines[-2]}", lines[-1]]
        shown.append("\n".join(lines))
    return [
        f"{name} ({place + 1})" if shown.count(name) > 1 else name
        for place, name in enumerate(shown)
    ]


def _lines_in(labels: Sequence[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=0)


def _width_of(labels: Sequence[str]) -> int:
    return max(len(line) for label in labels for line in label.split("\n"))


def _chart(
    xlabel: str, ylabel: str, height: float, legend: Sequence[str] = ()
) -> tuple[Figure, Axes]:
    """A chart that is `height` inches tall below its `legend`."""
    (xlabel,), (ylabel,) = _wrapped([xlabel], 30), _wrapped([ylabel], 30)
    above = (len(legend) + 1) // 2 * (0.05 + _LINE_INCHES * _lines_in(_wrapped(legend, 22)))
    return plots.chart(xlabel, ylabel, height + above + _LINE_INCHES * xlabel.count("\n"))


def _rows_chart(
    names: Sequence[str], xlabel: str, row_inches: float, legend: Sequence[str] = ()
) -> tuple[Figure, Axes]:
    """A chart with a row for each of `names`, from the top down."""
    labels = _wrapped(names, 20)
    row_inches = max(row_inches, 0.1 + _LINE_INCHES * _lines_in(labels))
    chart, axes = _chart(xlabel, "", max(1.8, 0.7 + row_inches * len(labels)), legend)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.45, -0.55)
    return chart, axes


def _finished(
    chart: Figure, legend: Sequence[str] = (), handles: Sequence[Artist] = (), title: str = ""
) -> Figure:
    """With its legend, and no more numbers along the bottom than have room."""
    axes = chart.axes[0]
    if legend:
        style = {"frameon": False, "fontsize": 9, "title_fontsize": 9, "labelcolor": plots.INK}
        labels, heading = _wrapped(legend, 22), _wrapped([title], 44, 2)[0]
        chart.legend(handles, labels, loc="outside upper center", ncols=2, title=heading, **style)
    plots.space_numbers(axes.yaxis)
    margin = _width_of([label.get_text() for label in axes.get_yticklabels()])
    plots.space_numbers(axes.xaxis, _CHARACTERS_ACROSS - margin)
    return chart


def _style(place: int) -> dict[str, Any]:
    return {"color": plots.colour(place), "marker": _MARKERS[place % len(_MARKERS)]}


def _dodge(place: int, count: int, room: float = 0.6) -> float:
    return room * ((place + 0.5) / count - 0.5)


def _mark(axes: Axes, y: float, value: float, interval: list[float] | None, **style: Any) -> Artist:
    """A point on a row, and its interval if it has one."""
    if interval:
        axes.plot(interval, [y, y], color=style["color"], lw=1.4)
    return axes.plot(value, y, ls="", ms=style.pop("ms", 5), **style)[0]


def _some_rows(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:_MOST_POINTS]


def _groups(figures: Figures, points: Points, meta: Figures, label: str) -> Figure:
    groups = display.shown_groups(figures["groups"], meta)
    names = [meta["group_labels"][group["group"]] for group in groups]
    chart, axes = _rows_chart(names, label, max(0.35, 2 / len(names)))
    axes.set_ylabel(_wrapped([meta["by"]], 30, 2)[0])
    rows = _some_rows(len(points.scores))
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(rows))
    for place, group in enumerate(groups):
        own = points.design.cell_of_row[rows] == figures["groups"].index(group)
        dots = points.scores[rows][own], place + jitter[own]
        axes.plot(*dots, marker="o", color=plots.colour(place), **_DOTS)
        _mark(axes, place, group["adjusted_mean"], group["interval"], color=plots.INK, marker="o")
    return _finished(chart)


def _crossed(figures: Figures, meta: Figures, label: str) -> Figure:
    """The focal factor along the bottom, with a line for each group of the other."""
    across = display.focal_factor(meta)
    side = meta["factors"].index(across)
    other, groups = meta["factors"][1 - side], display.shown_groups(figures["groups"], meta)
    steps, lines = (
        list(dict.fromkeys(group["levels"][place] for group in groups))
        for place in (side, 1 - side)
    )
    legend, room = [other["labels"][line] for line in lines], 40 // len(steps) - 1
    names = [across["labels"][step] for step in steps]
    is_turned = max(len(word) for name in names for word in name.split()) > room
    ticks = _wrapped(names, 24, 3 if len(steps) < 7 else 2) if is_turned else _wrapped(names, room)
    below = 0.07 * _width_of(ticks) if is_turned else _LINE_INCHES * _lines_in(ticks)
    chart, axes = _chart(across["name"], label, 2.9 + below, legend)
    axes.set_xticks(range(len(steps)), ticks, rotation=90 * is_turned)
    axes.set_xlim(-0.5, len(steps) - 0.5)
    handles: list[Artist] = []
    for place, line in enumerate(lines):
        own = [group for group in groups if group["levels"][1 - side] == line]
        x = np.arange(len(steps)) + _dodge(place, len(lines), 0.25)
        handles += axes.plot(x, [group["adjusted_mean"] for group in own], ms=5, **_style(place))
        for where, group in zip(x, own, strict=True):
            if group["interval"]:
                axes.plot([where, where], group["interval"], color=plots.colour(place), lw=1.2)
    return _finished(chart, legend, handles, other["name"])


def _slopes(points: Points, meta: Figures, label: str) -> Figure:
    """A fitted line, or one for each value of the other factor."""
    across = display.focal_factor(meta)
    other = next((factor for factor in meta["factors"] if factor is not across), None)
    x, lines = points.lines(across["name"])
    order = [one for one in other["labels"] if one in lines] if other and other["labels"] else lines
    legend = [display.value_name(other, value) for value in order] if other else []
    chart, axes = _chart(across["name"], label, 3, legend)
    rows, handles = _some_rows(len(x)), []
    if not (is_grouped := bool(other and other["labels"])):
        ink = plots.GREY if other else plots.colour(0)
        axes.plot(x[rows], points.scores[rows], marker="o", color=ink, **_DOTS)
    for place, value in enumerate(order):
        members, grid, (fitted, low, high) = lines[value]
        style = _style(place) if other else {"color": plots.INK}
        if is_grouped:
            own = rows[members[rows]]
            axes.plot(x[own], points.scores[own], **style, **_DOTS)
        axes.fill_between(grid, low, high, color=style["color"], alpha=0.15, lw=0)
        handles += axes.plot(grid, fitted, markevery=[0, -1], ms=5, zorder=3, **style)
    return _finished(chart, legend, handles, other["name"] if other else "")


def _classes(classes: list[Figures], meta: Figures, label: str) -> Figure:
    """A row for each class, with a mark for each group, or for the slope."""
    shown = display.shown_groups(classes[0]["groups"], meta)
    legend = [meta["group_labels"][group["group"]] for group in shown]
    label = label if legend else f"{label} per {display.step_name(meta['factors'][0])}"
    names = [display.class_name(figures) for figures in classes]
    chart, axes = _rows_chart(names, label, 0.14 + 0.07 * max(2, len(legend)), legend)
    for row, figures in enumerate(classes):
        groups, slope = display.shown_groups(figures["groups"], meta), figures["effects"][0]
        marks = [(group["adjusted_mean"], group["interval"]) for group in groups]
        handles = [
            _mark(axes, row + _dodge(place, len(marks) or 1), *mark, ms=4, **_style(place))
            for place, mark in enumerate(marks or [(slope["difference"], slope["interval"])])
        ]
    if not legend:
        axes.axvline(0, color=plots.GREY, lw=1, ls="--")
    return _finished(chart, legend, handles)


def _corrected_estimates(units: list[Figures], meta: Figures) -> list[tuple[str, Figures]]:
    """The named estimates to draw. With two factors: the interaction, and what it compares."""
    focal, found = display.focal_factor(meta)["name"], []
    for figures in units:
        entries = [one for one in display.shown_estimates(figures, meta) if one["term"] == focal]
        lead = f"{display.class_name(figures)}: " * (figures["kind"] != "score")
        found += [
            (lead + display.contrast_name(entry, meta), entry["corrected"])
            for entry in [*figures["effects"][2:], *entries]
            if "difference" in entry.get("corrected", ())
        ]
    return found


def _corrected(estimates: list[tuple[str, Figures]], figures: Figures) -> Figure:
    legend = ["corrected", "labels alone"]
    label = f"difference in {figures['labels']['column']}"
    chart, axes = _rows_chart([name for name, _ in estimates], label, 0.45, legend)
    axes.axvline(0, color=plots.GREY, lw=1, ls="--")
    styles = _style(0) | {"ms": 6}, {"color": plots.GREY, "marker": "s", "ms": 4}
    for row, (_, corrected) in enumerate(estimates):
        handles = [
            _mark(axes, row + _dodge(place, 2), one["difference"], one["interval"], **styles[place])
            for place, one in enumerate((corrected, corrected["labels_alone"]))
        ]
    return _finished(chart, legend, handles)
