"""The reports' charts, as matplotlib figures that need no display."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import confusion_matrix

from wassa_tf.tasks import Score, Task

COLOURS = ("#0f766e", "#b45309", "#4f46a5", "#be185d", "#0369a1", "#4d7c0f")
INK, GREY, RULE = "#1f2933", "#7b8794", "#cbd2d9"
_MAX_POINTS = 2000
_MAX_LABELS = 15


def colour(position: int) -> str:
    """The colour of the task or group at `position` in its list."""
    return COLOURS[position % len(COLOURS)]


def to_svg(figure: Figure) -> Markup:
    """The figure as an <svg> element. Its words stay text, which matplotlib escapes."""
    drawn = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    settings = mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "wassa"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw them
        figure.savefig(drawn, format="svg", metadata=no_metadata, transparent=True)
    svg = drawn.getvalue()
    svg = re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)
    return Markup(svg)


def chart(xlabel: str, ylabel: str, height: float = 3.0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=INK, labelsize=9)
    axes.set_xlabel(xlabel, color=INK)
    axes.set_ylabel(ylabel, color=INK)
    return figure, axes


def _limits(values: np.ndarray, task: Score) -> tuple[float, float]:
    """The task's scale if the values seem to be on it, or else their own range."""
    low, high = float(values.min()), float(values.max())
    if task.scale and task.scale[0] <= low and high <= task.scale[1]:
        return task.scale
    return (low, high) if low < high else (low - 1, high + 1)


def scatter(true: np.ndarray, predicted: np.ndarray, task: Score, position: int) -> Figure:
    figure, axes = chart(f"true {task.name}", f"predicted {task.name}", height=3.9)
    limits = _limits(np.concatenate([true, predicted]), task)
    axes.plot(limits, limits, color=GREY, linewidth=1, linestyle="--")
    shown = np.random.default_rng(0).permutation(len(true))[:_MAX_POINTS]
    axes.plot(true[shown], predicted[shown], "o", color=colour(position), alpha=0.4, ms=4.5, mew=0)
    if len(shown) < len(true):
        axes.set_title(f"a random {len(shown):,} of {len(true):,} essays", size=9, color=GREY)
    return figure


def confusion(true: np.ndarray, predicted: np.ndarray, task: Task, position: int) -> Figure:
    """Counts of essays, shaded by their share of each true label."""
    labels, uses = np.unique([true, predicted], return_counts=True)
    labels = np.sort(labels[np.argsort(-uses, kind="stable")[:_MAX_LABELS]])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a lone label is fine
        counts = confusion_matrix(true, predicted, labels=labels)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure, axes = chart(f"predicted {task.name}", f"true {task.name}", height=3.9)
    shades = LinearSegmentedColormap.from_list("", ["#f5f7fa", colour(position)])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for row, column in zip(*np.nonzero(counts), strict=True):
        ink = "white" if shares[row, column] > 0.6 else INK
        count = str(counts[row, column])
        axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", size=9, color=ink)
    middles, names = np.arange(len(labels)) + 0.5, [label[:20] for label in labels]
    axes.set_xticks(middles, names, rotation=35, ha="right", parse_math=False)
    axes.set_yticks(middles, names, parse_math=False)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def curves(losses: Mapping[str, Sequence[float]]) -> Figure:
    figure, axes = chart("epoch", "loss", height=2.5)
    lines = (("loss", "training", GREY), ("val_loss", "validation", colour(2)))
    for key, label, ink in lines:
        if len(values := losses.get(key, ())):
            marker = "o" if len(values) < 10 else ""
            axes.plot(range(1, len(values) + 1), values, color=ink, label=label, marker=marker)
            axes.legend(frameon=False, fontsize=9)
    axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5], integer=True))
    return figure


def histogram(counts: Mapping[float, int], task: Score, position: int) -> Figure:
    """`counts` gives the number of essays with each score."""
    figure, axes = chart(f"predicted {task.name}", "essays")
    scores, weights = np.array(list(counts)), list(counts.values())
    axes.hist(
        scores, 24, range=_limits(scores, task), weights=weights, color=colour(position), rwidth=0.9
    )
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True))
    return figure


def class_mix(counts: Mapping[str, float], position: int = 0) -> Figure:
    """Each class's share of the total, from counts of essays or from probabilities."""
    ranked = sorted(counts, key=counts.__getitem__)[-_MAX_LABELS:]
    shares = [counts[label] / sum(counts.values()) for label in ranked]
    figure, axes = chart("", "", height=0.6 + 0.34 * len(ranked))
    bars = axes.barh(range(len(ranked)), shares, color=colour(position), height=0.7)
    axes.bar_label(bars, [f"{share:.0%}" for share in shares], padding=4, size=9, color=INK)
    axes.set_yticks(range(len(ranked)), [label[:20] for label in ranked], parse_math=False)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    axes.margins(x=0.12)
    return figure
