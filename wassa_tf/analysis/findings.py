"""Each outcome's result in a sentence, from results that are ready for display."""

from collections.abc import Iterable, Iterator

from wassa_tf.analysis import display
from wassa_tf.analysis.display import figure, in_a_sentence, p_value
from wassa_tf.analysis.figures import LEVEL, META
from wassa_tf.reports.layout import heading
from wassa_tf.tasks import Figures

_MOST_CLAUSES = 4
_UNTESTED = "could not be tested, as it varies too little or has too few writers"


def findings(results: Figures) -> list[tuple[str, str]]:
    """For each score, and each task's classes together: the result, and what a reader asks next."""
    found = []
    for name, units in display.by_task(results):
        if units[0]["kind"] == "score" or len(units) == 1:
            of_class = f"the probability of {display.class_name(units[0])} in {name}"
            outcome = _Outcome(name if units[0]["kind"] == "score" else of_class, units[0], results)
            lead, *rest = outcome.sentences()
        else:
            lead, rest = _of_classes(name, units, results[META]), []
        found.append((_capitalised(lead), " ".join(map(_capitalised, rest))))
    return found


def _capitalised(sentence: str) -> str:
    """A column's name, such as llm_envy, stays as it is typed."""
    return sentence if "_" in sentence.split()[0] else heading(sentence)


def _is_clear(test: Figures) -> bool:
    return test["p"] is not None and test["p_holm"] < LEVEL


def _of_classes(name: str, classes: list[Figures], meta: Figures) -> str:
    tests = [one["effects"][-1].get("corrected", one["effects"][-1]) for one in classes]
    clear = [
        display.class_name(one) for one, test in zip(classes, tests, strict=True) if _is_clear(test)
    ]
    what = f"varied clearly with {meta['by']}"
    if len(meta["factors"]) > 1:
        what = f"showed a clear interaction of {' and '.join(display.factors_in(meta))}"
    corrected = ", corrected by the labels" * all("labels_alone" in test for test in tests)
    return (
        f"of the {len(classes)} classes of {name}{corrected}, {in_a_sentence(clear) or 'none'} "
        f"{what}, after Holm's adjustment."
    )


class _Outcome:
    """The sentences about one score. They are all of corrected estimates, or else none is."""

    def __init__(self, name: str, figures: Figures, results: Figures) -> None:
        self.name, self.figures, self.meta = name, figures, results[META]
        self.factors = display.factors_in(self.meta)
        self.focal = display.focal_factor(self.meta)["name"]
        self.other = next((name for name in self.factors if name != self.focal), "")
        self.corrected = "corrected" in figures["effects"][-1]

    def sentences(self) -> Iterator[str]:
        effect = self.figures["effects"][-1]  # the only one, or the interaction
        if self._test(effect)["p"] is None:
            yield f"{self.name} {_UNTESTED}."
            return
        labels = self.figures.get("labels", {})
        opening = f"corrected by {display.ratings_name(labels)}, " if self.corrected else ""
        if not self.corrected and self.meta["tests"]["corrected_estimates"]:
            opening = "uncorrected, "
        if self.meta["controls"]:
            opening += f"with {in_a_sentence(list(self.meta['controls']))} held constant, "
        details: Iterable[str] = ()
        if len(self.factors) > 1:
            yield opening + self._interaction(effect)
            details = self._after_interaction(effect)
        elif "difference" in effect:
            (only,) = display.shown_estimates(self.figures, self.meta)
            yield f"{opening}{self.name} {self._predicate(only)}."
        else:
            yield f"{opening}{self.name} {self._predicate(effect)}."
            details = self._pairs(effect)
        if labels and not self.corrected:
            yield "The ratings are too few to correct this, or vary too little."
        elif self.corrected and "difference" in effect and _is_clear(effect):
            test, value = effect["corrected"], self._value(effect)
            if test["difference"] * effect["difference"] < 0:
                yield f"The uncorrected scores point the other way ({value})."
            elif test["p"] >= LEVEL:
                yield f"Only the uncorrected scores show an effect ({value})."
        yield from details

    def _test(self, entry: Figures) -> Figures:
        return entry.get("corrected", {"p": None}) if self.corrected else entry

    def _value(self, test: Figures) -> str:
        digits = display.digits_of(self.figures)
        return figure(test["difference"], test["interval"], digits).replace(" [", ", 95% CI [")

    def _statistics(self, entry: Figures, test: Figures) -> str:
        parts = [
            f"{name} = {figure(test[name])}" for name in ("d", "beta") if test.get(name) is not None
        ]
        if "difference" not in test:
            parts.append(f"F({entry['df_effect']}, {test['df']:.1f}) = {figure(test['f'])}")
        ps = {"p": p_value(test["p"])}
        if test["p"] < LEVEL and p_value(test["p_holm"]) != ps["p"]:
            ps["Holm's p"] = p_value(test["p_holm"])
        parts += [f"{name} {p}" if "<" in p else f"{name} = {p}" for name, p in ps.items()]
        return ", ".join(parts)

    def _group(self, term: str, value: str | float) -> str:
        name = display.value_name(self.factors[term], value)
        return f"“{name}”" if any(map(str.isalpha, name)) else f"{term} {name}"

    def _predicate(self, entry: Figures) -> str:
        """What the score did, as in "rose by 0.41 from pre to post", with the statistics."""
        test, term = self._test(entry), entry["term"]
        if test["p"] is None:
            return _UNTESTED
        factor, statistics = self.factors[term], self._statistics(entry, test)
        is_change = factor["is_time"] and all(
            term in question["within_writers"] for question in self.meta["questions"]
        )
        found, doubt = test["p"] < LEVEL, _doubt(test)
        if "difference" not in test:
            among = f"among the {entry['df_effect'] + 1} groups of {term}"
            verb, where = ("change", f"over {term}") if is_change else ("differ", among)
            verb = f"{verb.removesuffix('e')}ed" if found else f"did not clearly {verb}"
            return f"{verb} {where} ({statistics}){doubt}"
        value, rises = self._value(test), test["difference"] > 0
        # After "lower" or "fell", a figure is a size, with no minus sign. Beta keeps its own.
        sized = test if rises else display.multiplied(test, -1) | {"beta": test.get("beta")}
        size, _, interval = self._value(sized).partition(", ")
        figures = f"({interval}, {self._statistics(entry, sized)}){doubt}"
        direction = "higher" if rises else "lower"
        if "groups" not in entry:
            step = display.step_name(factor)
            if found:
                return f"was {size} {direction} for each {step} {figures}"
            return f"had no clear relation to {term} (slope per {step} = {value}, {statistics})"
        first, second = (self._group(term, group) for group in entry["groups"])
        if is_change and found:
            return f"{'rose' if rises else 'fell'} by {size} from {first} to {second} {figures}"
        if is_change:
            return f"did not clearly change from {first} to {second} ({value}, {statistics})"
        if found:
            return f"was {size} {direction} for {second} than for {first} {figures}"
        return f"was not clearly different for {second} than for {first} ({value}, {statistics})"

    def _pairs(self, overall: Figures) -> Iterator[str]:
        """Which of three or more groups differ. Groups that beat the same others share a clause."""
        term, pairs = overall["term"], display.shown_estimates(self.figures, self.meta)
        clear = [pair for pair in pairs if _is_clear(self._test(pair))]
        if not clear:
            if self._test(overall)["p"] < LEVEL:
                yield "No single pair differed clearly after Holm's adjustment."
            return
        below: dict[str, list[str]] = {}
        for pair in clear:
            low, high = pair["groups"][:: 1 if self._test(pair)["difference"] > 0 else -1]
            below.setdefault(self._group(term, high), []).append(self._group(term, low))
        above: dict[str, list[str]] = {}
        for high, lows in below.items():
            above.setdefault(in_a_sentence(lows, "or"), []).append(high)
        count = f"After Holm's adjustment, {len(clear)} of {len(pairs)} pairs differed"
        if len(above) > _MOST_CLAUSES or len(clear) > 3 * _MOST_CLAUSES:
            widest = max(clear, key=lambda pair: abs(self._test(pair)["difference"]))
            yield f"{count}. At the widest, it {self._predicate(widest)}."
            return
        clauses = (f"for {in_a_sentence(highs)} than for {lows}" for lows, highs in above.items())
        yield f"{count}: it was higher {'; '.join(clauses)}."

    def _interaction(self, effect: Figures) -> str:
        test, focal, other = self._test(effect), self.focal, self.other
        subject = f"the effect of {focal} on {self.name}"
        if self.factors[focal]["is_time"]:
            subject = f"the change in {self.name} over {focal}"
        verb = "depended" if test["p"] < LEVEL else "did not clearly depend"
        if "difference" not in test or test["p"] >= LEVEL:
            size = f"interaction = {self._value(test)}, " if "difference" in test else ""
            statistics = size + self._statistics(effect, test)
            return f"{subject} {verb} on {other} ({statistics}){_doubt(test)}."
        # A bare figure would not say which group changed more, as its sign rests on two orders.
        main = {entry["term"]: entry for entry in self.figures["effects"]}
        size = display.contrast_name(main[focal], self.meta).removeprefix(f"{focal}: ")
        size = f"the difference ({size})" if "groups" in main[focal] else f"the slope {size}"
        across = {key: main[other][key] for key in ("term", "groups") if key in main[other]}
        return f"{subject} {verb} on {other}: {size} {self._predicate(effect | across)}."

    def _after_interaction(self, interaction: Figures) -> Iterator[str]:
        """Simple effects if it was found, and otherwise the main effects."""
        focal, other = self.focal, self.other
        if self._test(interaction)["p"] >= LEVEL:
            for effect, over in zip(self.figures["effects"], reversed(self.factors), strict=False):
                yield f"Averaged over {over}, {self.name} {self._predicate(effect)}."
            return
        estimates = display.shown_estimates(self.figures, self.meta)
        simple = [entry for entry in estimates if entry["term"] == focal]
        for entry in simple if len(simple) <= _MOST_CLAUSES else ():
            yield f"For {self._group(other, entry['at'][other])}, it {self._predicate(entry)}."


def _doubt(test: Figures) -> str:
    holds = test["p"] >= LEVEL or _is_clear(test)
    return "" if holds else ", though not clearly once all the tests are allowed for"
