"""The reports' charts, as matplotlib figures that need no display."""

import base64
import io
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, StrMethodFormatter

from wassa_tf.tasks import Score, SeveralOf, Task

COLOURS = ("#0f766e", "#b45309", "#4f46a5", "#be185d", "#0369a1", "#4d7c0f")
INK, GREY, RULE = "#1f2933", "#7b8794", "#cbd2d9"
# The style sheet's variable for each colour.
_VARIABLES = {
    **{INK: "ink", "#000000": "ink", "#ffffff": "card", GREY: "grey", RULE: "axis"},
    **{code: f"colour-{position}" for position, code in enumerate(COLOURS)},
}
# matplotlib's own font has no Chinese, Japanese or Korean. Linux, macOS and Windows have these.
_WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
_MAX_POINTS = 2000
_MAX_LABELS = 15


def colour(position: int) -> str:
    """The colour of the task or group at `position` in its list."""
    return COLOURS[position % len(COLOURS)]


def to_svg(figure: Figure) -> Markup:
    """The figure as an <svg> element. Its words stay text, which matplotlib escapes."""
    svg = _saved(figure, "svg", transparent=True).decode()
    return Markup(re.sub(r"<[^>]* style=[^>]*>", _themed, svg[svg.index("<svg") :]))


def to_files(figure: Figure) -> dict[str, str]:
    """`figure` as a "drawing" for a page, and as data URLs of a "png" and an "svg" on white."""
    png = _saved(figure, "png", dpi=300)
    figure.set_layout_engine("none")  # which keeps the layout, and saves working it out again
    svg = _saved(figure, "svg")
    return {
        "drawing": Markup(svg[svg.index(b"<svg") :].decode()),
        "png": f"data:image/png;base64,{base64.b64encode(png).decode()}",
        "svg": f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
    }


def _saved(figure: Figure, kind: str, **options: Any) -> bytes:
    drawn = io.BytesIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    settings = mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "wassa"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw them
        figure.savefig(drawn, format=kind, metadata=no_metadata, **options)
    return drawn.getvalue()


def for_users_names() -> AbstractContextManager[None]:
    """Within this, a name is never read as a formula, and can be in any script that has a font."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]
    return mpl.rc_context({"text.parse_math": False, "font.family": fonts})


def space_numbers(axis: Axis, room: int = 1000) -> None:
    """Write out an axis's numbers, with only as many as fit in `room` characters.

    An axis of names is left as it is.
    """
    if isinstance(axis.get_major_locator(), FixedLocator):
        return

    low, high = axis.get_view_interval()
    for bins in range(6, 1, -1):
        locator = MaxNLocator(bins, steps=[1, 2, 5, 10])
        ticks = np.asarray(locator.tick_values(low, high))
        decimals = max(0, -int(np.floor(np.log10(ticks[1] - ticks[0]) + 1e-6)))
        comma = "," if np.abs(ticks).max() >= 10_000 else ""  # a year has none
        form = f"{{x:z{comma}.{decimals}f}}"
        widest = max(len(form.format(x=tick)) for tick in ticks)
        if widest + 1 <= room * (ticks[1] - ticks[0]) / (high - low):
            break
    axis.set_major_locator(locator)
    axis.set_major_formatter(StrMethodFormatter(form))


def _themed(tag: re.Match[str]) -> str:
    """The tag with variables for its colours. Outside the reports' frame, the colours stand."""

    def variable(code: re.Match[str]) -> str:
        return f"var(--{_VARIABLES[code[0]]}, {code[0]})" if code[0] in _VARIABLES else code[0]

    return re.sub(r"(?<=: )#[0-9a-f]{6}", variable, tag[0])


def chart(xlabel: str, ylabel: str, height: float = 3.0) -> tuple[Figure, Axes]:
    """An empty chart in the reports' style, with `xlabel`, `ylabel` and a `height` in inches."""
    figure = Figure(figsize=(4.2, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=INK, labelsize=9)
    axes.set_xlabel(xlabel, color=INK, parse_math=False)
    axes.set_ylabel(ylabel, color=INK, parse_math=False)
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
    uses, pairs = Counter([*true, *predicted]), Counter(zip(true, predicted, strict=True))
    labels = sorted(label for label, _ in uses.most_common(_MAX_LABELS))
    counts = np.array([[pairs[row, column] for column in labels] for row in labels])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure, axes = chart(f"predicted {task.name}", f"true {task.name}", height=3.9)
    _say_if_cut(axes, len(uses))
    # Shades of transparency, and not of white, suit a dark page as well as a light one.
    shades = [to_rgba(colour(position), depth) for depth in (0.06, 0.55)]
    scale = LinearSegmentedColormap.from_list("", shades)
    axes.pcolormesh(shares, cmap=scale, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for row, column in zip(*np.nonzero(counts), strict=True):
        count = str(counts[row, column])
        axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", size=9, color=INK)
    middles, names = np.arange(len(labels)) + 0.5, [label[:20] for label in labels]
    axes.set_xticks(middles, names, rotation=35, ha="right", parse_math=False)
    axes.set_yticks(middles, names, parse_math=False)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def hits_and_misses(
    true: np.ndarray, predicted: np.ndarray, task: SeveralOf, position: int
) -> Figure:
    """For each class, the essays where it was found, missed, and wrongly given."""
    found, missed, wrong = Counter[str](), Counter[str](), Counter[str]()
    for labels in zip(true, predicted, strict=True):
        actual, given = (set(task.names_in(label)) for label in labels)
        found.update(actual & given)
        missed.update(actual - given)
        wrong.update(given - actual)
    uses = found + missed + wrong
    figure, axes, names = _ranked_bars(uses, "essays", margin=1.3)
    left = np.zeros(len(names))
    for counts, label, ink in (
        (found, "found", colour(position)),
        (missed, "missed", GREY),
        (wrong, "wrongly given", RULE),
    ):
        widths = [counts[name] for name in names]
        axes.barh(range(len(names)), widths, left=left, color=ink, height=0.7, label=label)
        left = left + widths
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure


def _ranked_bars(
    counts: Mapping[str, float], xlabel: str, margin: float
) -> tuple[Figure, Axes, list[str]]:
    """A chart with a line for each of the commonest classes, and their names from the bottom up."""
    names = sorted(sorted(counts), key=counts.__getitem__)[-_MAX_LABELS:]
    figure, axes = chart(xlabel, "", height=margin + 0.34 * len(names))
    axes.set_yticks(range(len(names)), [name[:20] for name in names], parse_math=False)
    _say_if_cut(axes, len(counts))
    return figure, axes, names


def _say_if_cut(axes: Axes, classes: int) -> None:
    if classes > _MAX_LABELS:
        axes.set_title(f"the {_MAX_LABELS} commonest of {classes:,} classes", size=9, color=GREY)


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


def class_mix(counts: Mapping[str, float], position: int = 0, total: float | None = None) -> Figure:
    """Each class's share, from `counts` of essays or from probabilities.

    Args:
        counts: A number for each class.
        position: The task's place in its list, which picks the colour.
        total: What they are shares of, if not their sum: an essay can have several classes.
    """
    figure, axes, ranked = _ranked_bars(counts, "", margin=0.6)
    shares = [counts[label] / (total or sum(counts.values())) for label in ranked]
    bars = axes.barh(range(len(ranked)), shares, color=colour(position), height=0.7)
    axes.bar_label(bars, [f"{share:.0%}" for share in shares], padding=4, size=9, color=INK)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    axes.margins(x=0.12)
    return figure
