"""Results as a reader sees them: their names, order, units and figures in words."""

import copy
from collections.abc import Iterator

from wassa_tf.analysis.figures import META, estimates_in, scores_in
from wassa_tf.reports.layout import UNDEFINED
from wassa_tf.tasks import Figures


def for_display(results: Figures, keep_signs: bool = False) -> Figures:
    """A copy with each slope taken over its factor's `step`, such as 10,000 of income.

    Unless `keep_signs`, each difference is also turned to be the later group minus the earlier, in
    the order for display. The results themselves keep the signs that scripts rely on.
    """
    shown = copy.deepcopy(results)
    factors = factors_in(shown[META])

    def turn(entry: Figures) -> float:
        factor = factors[entry["term"]]
        places = [list(factor["labels"]).index(group) for group in entry.get("groups", ())]
        if keep_signs or places == sorted(places):
            return factor["step"]
        entry["groups"].reverse()
        return -1

    for figures in scores_in(shown).values():
        entries = [*figures["effects"][: len(factors)], *estimates_in(figures)]
        multipliers = [turn(entry) for entry in entries]
        if len(factors) > 1:  # the interaction turns with each of its main effects
            entries.append(figures["effects"][-1])
            multipliers.append(multipliers[0] * multipliers[1])
        for entry, multiplier in zip(entries, multipliers, strict=True):
            entry.update(multiplied(entry, multiplier))
    return shown


def multiplied(estimate: Figures, by: float) -> Figures:
    """`estimate` in other units, or with the other sign. Its test stays as it is."""
    changed = dict(estimate)
    sign = 1 if by > 0 else -1  # a standardised size has no units
    for key, factor in {"difference": by, "se": abs(by), "d": sign, "beta": sign}.items():
        if estimate.get(key) is not None:
            changed[key] *= factor
    for key, factor in {"interval": by, "d_interval": sign}.items():
        if estimate.get(key):
            changed[key] = sorted(end * factor for end in estimate[key])
    if more := estimate.get("with_more_labels"):
        changed["with_more_labels"] = [one | {"margin": one["margin"] * abs(by)} for one in more]
    parts = (key for key in ("corrected", "labels_alone") if key in estimate)
    return changed | {key: multiplied(estimate[key], by) for key in parts}


def factors_in(meta: Figures) -> dict[str, Figures]:
    return {factor["name"]: factor for factor in meta["factors"]}


def focal_factor(meta: Figures) -> Figures:
    """The one whose effect a reader follows across the other: a number, a time, or the simpler."""

    def rank(factor: Figures) -> tuple[bool, bool, int]:
        return bool(factor["labels"]), not factor["is_time"], len(factor["labels"])

    return min(meta["factors"], key=rank)


def by_task(results: Figures) -> Iterator[tuple[str, list[Figures]]]:
    """Each score alone and each task's classes together, under its name. Corrected ones lead."""
    tasks: dict[str, list[Figures]] = {}
    for name, figures in scores_in(results).items():
        question = name.removesuffix(figures["output"])[:-1]
        tasks.setdefault(f"{question} {figures['task']}".strip(), []).append(figures)
    yield from sorted(tasks.items(), key=lambda task: "labels" not in task[1][0])


def class_name(figures: Figures) -> str:
    return figures["output"].removeprefix(f"{figures['task']}_")


def score_name(name: str, figures: Figures) -> str:
    """As in "Q4 emotion: joy", for "Q4_emotion_joy"."""
    shown = f"{name.removesuffix(figures['output'])[:-1]} {figures['task']}".strip()
    return shown if figures["kind"] == "score" else f"{shown}: {class_name(figures)}"


def ratings_name(labels: Figures) -> str:
    """As in "the ratings in concern". Those on sheets have such a name already."""
    return labels["column"] if "ratings" in labels else f"the ratings in {labels['column']}"


def step_name(factor: Figures) -> str:
    """As in "unit of age" or "10,000 of income"."""
    return f"{'unit' if factor['step'] == 1 else format(factor['step'], ',')} of {factor['name']}"


def value_name(factor: Figures, value: str | float) -> str:
    """A group's label, or the number at which a factor is held."""
    if factor["labels"]:
        return factor["labels"][value]
    return f"{value:,.0f}" if factor["step"] > 1 else f"{value:.4g}"


def contrast_name(entry: Figures, meta: Figures) -> str:
    """Of a contrast, a slope or an effect. A simple effect ends with where it was taken."""
    factors, term = factors_in(meta), entry["term"]
    if "groups" in entry:
        first, second = (factors[term]["labels"][group] for group in entry["groups"])
        is_main_effect = len(factors) > 1 and "at" not in entry
        name = f"{term}: " * is_main_effect + f"{second} − {first}"
    elif term in factors:
        name = term if factors[term]["labels"] else f"per {step_name(factors[term])}"
    else:
        name = meta["by"]
    for other, value in entry.get("at", {}).items():
        name += f", {other} = {value_name(factors[other], value)}"
    return name


def shown_estimates(figures: Figures, meta: Figures) -> list[Figures]:
    """One score's contrasts and slopes, in the order for display."""
    places = {name: list(factor["labels"]) for name, factor in factors_in(meta).items()}

    def order(entry: Figures) -> tuple[int, list[int], list[int]]:
        at = [places[name].index(one) for name, one in entry.get("at", {}).items() if places[name]]
        pair = sorted(map(places[entry["term"]].index, entry.get("groups", ())))
        return list(places).index(entry["term"]), at, pair

    return sorted(estimates_in(figures), key=order)


def shown_groups(groups: list[Figures], meta: Figures) -> list[Figures]:
    """In the order for display. The results keep the order that sets each difference's sign."""
    order = list(meta["group_labels"])
    return sorted(groups, key=lambda group: order.index(group["group"]))


def digits_of(figures: Figures) -> int:
    return 2 if figures["kind"] == "score" else 3  # probabilities are small


def figure(value: float | None, interval: list[float] | None = None, digits: int = 2) -> str:
    """With enough decimals to show the interval's width."""
    if value is None:
        return UNDEFINED
    if not interval:
        return f"{value:z.{digits}f}"
    while 0 < interval[1] - interval[0] < 5 * 10.0**-digits and digits < 8:
        digits += 1
    return f"{value:z.{digits}f} [{interval[0]:z.{digits}f}, {interval[1]:z.{digits}f}]"


def p_value(p: float | None) -> str:
    return UNDEFINED if p is None else "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def in_a_sentence(names: list[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {last} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
