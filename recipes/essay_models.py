"""Building a model that scores essays: tune its encoder, fit its regressions, and measure it."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from recipes import essay_figures, languages, student, studies
from recipes.int8 import calibrate_int8, measure_int8
from recipes.measuring import add_to_card, checked, saved_heads, trained
from recipes.tuning import TuningSettings, tune
from recipes.written import renamed_sets, translated_sets, written
from wassa_tf.encoder.tuning import TUNING, Tuning
from wassa_tf.models.catalogue import shipped_folders
from wassa_tf.models.folder import read_model
from wassa_tf.systems.cloze.fit import GRADED
from wassa_tf.systems.cloze.invariance import edited_sets
from wassa_tf.systems.cloze.recipe import ClozeRecipe, recipe_for
from wassa_tf.tasks import SHIPPED
from wassa_tf.tasks.shipped import DISTRESS
from wassa_tf.training import fitting
from wassa_tf.training.options import Options
from wassa_tf.training.plan import Plan, make_plan

TASKS = tuple(SHIPPED.values())  # not read from the labels, since 2023 has an eighth emotion
_ANSWERS_EDITED, _LONGER_ANSWERS_EDITED = 400, 1000
# Of the spread of the model's grades. At its full width, misspelling the words of feeling in an
# answer lowers its distress by more than `wassa check` allows.
_UPSET_KEPT = 0.75
_TRANSLATION_WEIGHT = 0.25


@dataclass(frozen=True)
class Build:
    """What a shipped model's build sets, beyond its system's recipe."""

    tuning: TuningSettings | None  # None leaves the encoder as it was published
    epochs: int = 0  # over the answers. The other texts are in the last one.
    teacher: str | None = None  # a shipped model, which must be built first
    is_student: bool = False  # its encoder learns the teacher's outputs, and is stored whole
    worry_weight: float = 2.0
    int8: bool = True


BUILDS = {
    "large": Build(None, worry_weight=0.4, int8=False),
    "base": Build(TuningSettings(frozen_layers=4, share_kept=0.25), 3, teacher="large"),
    "multilingual": Build(TuningSettings(frozen_layers=6, share_kept=0.7), 2, teacher="large"),
    "fast": Build(TuningSettings(0, 1e-3, 64, share_kept=0.85), teacher="base", is_student=True),
}


def build(name: str, corpora: Path, work: Path) -> Path:
    """Build the model `name` from `corpora` in the folder `work`, and say where it is there."""
    settings = BUILDS[name]
    plan = _for_the_heads(with_tuned_encoder(untuned_plan(name, corpora), corpora, work))
    folder = trained(plan, work)
    heads = saved_heads(plan, folder)
    check = checked(plan, heads)
    rows, left_out = essay_figures.on_a_new_study(plan, corpora, work)
    rows += essay_figures.on_new_writers(plan, corpora, work, settings.is_student)
    rows += essay_figures.on_other_texts(plan, heads, corpora)
    rows += essay_figures.of_the_check(check)
    if name == "base":
        rows += essay_figures.by_length(plan, heads)
    if name == "multilingual":
        rows += languages.in_other_languages(plan, heads)
        add_to_card(folder, limits=languages.LIMITS)
    add_to_card(folder, check=check, left_out=left_out, studies=[["measured on", name], *rows])
    if settings.int8:
        assert plan.data.dev is not None
        calibrate_int8(folder, _typical_texts(plan))
        measure_int8(folder, plan.data.dev["essay"].tolist())
    return folder


def untuned_plan(name: str, corpora: Path) -> Plan:
    """The screened texts of the model `name`, and its recipe on the encoder as it is published."""
    reading, settings = recipe_for(name).reading, BUILDS[name]
    multilingual = not reading.english_only
    data = studies.rated(corpora, settings.worry_weight) + studies.graded(corpora, multilingual)
    # Naming the encoder keeps the model that is being replaced out of its own successor.
    options = Options(TASKS, system=name, encoder=reading.encoder, teacher=settings.teacher)
    plan = fitting.screened(make_plan(options, data))
    plan.data.train[GRADED] = ~plan.data.train["study"].isin(studies.RATED)
    alike = [edited_sets(_answers(plan)["essay"], _ANSWERS_EDITED), renamed_sets()]
    alike += [translated_sets(_TRANSLATION_WEIGHT)] * multilingual
    teacher = None if settings.teacher is None else _shipped_recipe(settings.teacher)
    return replace(plan, alike=pd.concat(alike), teacher=teacher)


def with_tuned_encoder(plan: Plan, corpora: Path, work: Path) -> Plan:
    """`plan` on its tuned encoder, which is made in `work` unless it is there. See `build`."""
    ((_, recipe),), settings, path = plan.heads, BUILDS[plan.system], work / TUNING
    assert isinstance(recipe, ClozeRecipe)
    if settings.tuning is None:
        return plan
    if settings.is_student and not path.exists():
        assert settings.teacher is not None
        teacher = _for_the_heads(untuned_plan(settings.teacher, corpora))
        teacher = replace(teacher, heads=[(TASKS, _shipped_recipe(teacher.system))])
        student.distil(teacher, studies.unlabelled(corpora), recipe, settings.tuning, path)
    elif not path.exists():
        texts = _tuning_texts(plan, settings.epochs)
        targets = {task: task.targets(texts[task.taught]) for task in TASKS}
        tune(recipe, settings.tuning, texts, targets, fitting.encoders_for(plan), path)
    reading = replace(recipe.reading, tuning=Tuning.of(path))
    return replace(plan, heads=[(TASKS, replace(recipe, reading=reading))])


def _for_the_heads(plan: Plan) -> Plan:
    """`plan` with what only the regressions and attention need, once the encoder is tuned."""
    train, answers = plan.data.train.copy(), _answers(plan)["essay"]
    upset = train.loc[train[GRADED], DISTRESS.taught]
    train.loc[upset.index, DISTRESS.taught] = upset.mean() + _UPSET_KEPT * (upset - upset.mean())
    # Answers of middling length lie between the two experts, where a typo can move the gate.
    longer = edited_sets(answers[answers.str.count(" ") >= 25], _LONGER_ANSWERS_EDITED)
    # With the gate's second expert, the regressions are as good a judge of emotion as attention.
    recipe = replace(plan.heads[0][1], attention_weight=1.0)  # type: ignore[call-arg]
    data, alike = replace(plan.data, train=train), pd.concat([plan.alike, longer])
    return replace(plan, data=data, heads=[(TASKS, recipe)], alike=alike)


def _shipped_recipe(name: str) -> ClozeRecipe:
    recipe = read_model(shipped_folders()[name]).heads[0].recipe
    assert isinstance(recipe, ClozeRecipe)
    return recipe


def _answers(plan: Plan) -> pd.DataFrame:
    return essay_figures.study(plan, studies.ANSWERS)


def _tuning_texts(plan: Plan, epochs: int) -> pd.DataFrame:
    train, answers = plan.data.train, _answers(plan)
    others = train[train[GRADED] & (train["study"] != studies.ANSWERS)]
    # An edited copy of an answer has that answer's labels.
    copies = edited_sets(answers["essay"], _ANSWERS_EDITED).query("kind != 'unedited'")
    labels = answers.drop_duplicates("essay").set_index("essay")
    copies = copies[["set", "essay"]].join(labels, on="set")
    parts = answers.assign(epochs=epochs), others.assign(epochs=1), copies.assign(epochs=1)
    return pd.concat(parts, ignore_index=True)


def _typical_texts(plan: Plan) -> list[str]:
    """About 6,000 model-written tokens, on which int8 is calibrated."""
    texts = written("answers")["text"][::45].tolist()
    if not plan.heads[0][1].reading.english_only:
        texts = [*texts[::2], *written("translations")["text"][::23]]
    return texts
