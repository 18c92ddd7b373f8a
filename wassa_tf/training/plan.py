"""From a user's files and options to tasks, essays and recipes. Nothing here needs TensorFlow."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import pandas as pd

from wassa_tf.corpora.companions import Source
from wassa_tf.corpora.labels import requested_kinds
from wassa_tf.corpora.loading import TrainingData, load_training_data
from wassa_tf.corpora.locating import Data, locate
from wassa_tf.errors import InputError
from wassa_tf.labelling.joining import with_llm_labels
from wassa_tf.models.catalogue import find_model, shipped_folders
from wassa_tf.models.folder import Model, read_model
from wassa_tf.systems.recipe import Recipe
from wassa_tf.systems.recipes import recipe_for, usual_tasks
from wassa_tf.tables.columns import find_column
from wassa_tf.tasks import SHIPPED, Metrics, Score, Task
from wassa_tf.training.options import Options, flag
from wassa_tf.training.rated import with_ratings

logger = logging.getLogger(__name__)

DEFAULT_SYSTEM = "pvg"


@dataclass(frozen=True)
class Plan:
    options: Options
    data: TrainingData
    system: str
    name: str  # the system's, with what was added to it or left out
    heads: Sequence[tuple[tuple[Task, ...], Recipe]]  # the tasks and the recipe of each
    start: Model | None  # the model to adapt
    ratings: Mapping[str, Metrics]  # a summary of each task's sheets
    teacher: Recipe | None = None
    lenders: tuple[Model, ...] = ()  # the shipped models whose tuned encoders it reads through
    alike: pd.DataFrame | None = None  # see `Job.alike`

    @property
    def tasks(self) -> list[Task]:
        return list(self.data.tasks.values())

    @property
    def needs_held_out(self) -> bool:
        return any(recipe.needs_held_out for _, recipe in self.heads)


def make_plan(
    options: Options, data: Data, dev: Source | None = None, gold: Source | None = None
) -> Plan:
    """Read and check everything that a run with `options` needs. See `wassa_tf.train`."""
    ratings: dict[str, Metrics] = {}
    if options.ratings is not None:
        options, data, ratings = with_ratings(options, data)
    start = None if options.start_from is None else _adaptable(options)
    system = start.config["system"] if start else options.system or DEFAULT_SYSTEM
    usual = start.tasks if start else usual_tasks(system)
    kinds = requested_kinds(options.task, usual)
    known = SHIPPED | usual | {name: task for name, task in kinds.items() if isinstance(task, Task)}

    lenders = {} if start else _lenders(options, system)

    def recipe_of(task: Task) -> Recipe:
        return _with_options(
            _tuned_as(lenders.get(system), recipe_for(system, task)), options, system
        )

    # A task's kind is known only once its labels are read, but reading must already know which
    # writers' details to check. So guess the recipes here, taking an unknown task for a score.
    likely = [recipe_of(known.get(name, Score(name))) for name in kinds]
    if (options.nrc or options.select_features) and not any(
        getattr(recipe, "lexicons", 0) for recipe in likely
    ):
        raise InputError(
            f"--nrc and --select-features need lexical features, which {system} does not use for "
            f"{', '.join(kinds)}. Try --system pvg-lexicons."
        )
    details = list(dict.fromkeys(name for recipe in likely for name in recipe.writer_columns))
    columns = {"text_column": options.text_column, "writer_column": options.writer_column}
    threads = {
        "conversation_column": options.conversation_column,
        "context_column": options.context_column,
    }
    if any(threads.values()) and not all(recipe.reads_context for recipe in likely):
        raise InputError(f"{system} reads each text alone. For context, add --system replies.")
    studies, held_out = locate(data, dev, gold)
    loaded = load_training_data(
        studies,
        kinds,
        held_out,
        columns=columns | threads,
        label_column=options.label_column,
        scale=options.scale,
        details=details,
        known=known,
        also=[task for recipe in likely for task in recipe.side_tasks],
    )
    if options.llm_labels or options.extra:
        llm = options.llm_labels, options.alpha, options.extra
        loaded = with_llm_labels(loaded, *llm, options.text_column, options.writer_column, details)

    heads: list[tuple[tuple[Task, ...], Recipe]] = []
    absent: dict[str, None] = {}
    for task in loaded.tasks.values():
        recipe = recipe_of(task)
        # A head that read its own label among the writer's details would look perfect.
        own = [
            name for name in recipe.writer_columns if find_column([task.column or task.name], name)
        ]
        if own:
            logger.info("%s is a label here, so it is not read as a detail of the writer.", own[0])
        if start is not None:  # its weights fit only what it read, and how it read that
            recipe = recipe.adapting(start.heads[-1].recipe)
        recipe, left_out = _pinned(recipe).for_data(
            loaded.train.assign(**dict.fromkeys(own, math.nan))
        )
        absent |= dict.fromkeys(left_out)
        shared = heads.pop()[0] if heads and not recipe.needs_held_out else ()
        heads.append(((*shared, task), recipe))
    name = system + "".join(f"-no-{branch}" for branch in absent)
    name += "-with-traits" * bool(options.with_traits) + "-adapted" * (start is not None)
    if absent:
        notice = "Most of the data has no %s, so those branches are left out: this is %s."
        logger.info(notice, ", no ".join(absent), name)
    teacher = _teacher(options, lenders, task)
    return Plan(
        options, loaded, system, name, heads, start, ratings, teacher, tuple(lenders.values())
    )


def _lenders(options: Options, system: str) -> dict[str, Model]:
    """By system, the shipped models whose tuned encoders `system` and its teacher read through."""
    if options.encoder is not None or options.behaviour is False:
        return {}
    shipped = shipped_folders()
    models = {
        name: read_model(shipped[name]) for name in (system, options.teacher) if name in shipped
    }
    lenders = {name: model for name, model in models.items() if model.tuning is not None}
    for name, model in lenders.items():
        model.check_weights()
        logger.info("Using the tuned encoder of %s, so its terms hold for your model too.", name)
    return lenders


def _tuned_as(lender: Model | None, recipe: Recipe) -> Recipe:
    tuning = None if lender is None else lender.tuning
    return replace(recipe, reading=replace(recipe.reading, tuning=tuning))


def _teacher(options: Options, lenders: dict[str, Model], task: Task) -> Recipe | None:
    if options.teacher is None:
        return None
    recipe = _tuned_as(lenders.get(options.teacher), recipe_for(options.teacher, task))
    return replace(recipe, reading=replace(recipe.reading, blind=options.behaviour is not False))


def _with_options(recipe: Recipe, options: Options, system: str) -> Recipe:
    """`system`'s `recipe` with the user's changes. One that it has no use for is refused."""
    reading, settings = options.settings("preprocessor"), options.settings("recipe")
    if foreign := settings.keys() - {field.name for field in fields(recipe)}:
        raise InputError(f"{flag(min(foreign))} does not apply to {system}.")
    if "encoder" in reading:
        reading["encoder"] = str(reading["encoder"])
    if options.behaviour is False:
        reading["blind"] = False
    return replace(recipe, reading=replace(recipe.reading, **reading), **settings)


def _adaptable(options: Options) -> Model:
    start = find_model(str(options.start_from))
    start.check_weights()
    if options.system not in (None, start.config["system"]):
        raise InputError("--start-from keeps its model's system. Leave out --system.")
    return start


def _pinned(recipe: Recipe) -> Recipe:
    """With the encoder's exact revision, so that the saved model always finds the same weights."""
    checkpoint = recipe.reading.checkpoint()
    max_tokens = min(recipe.reading.max_tokens, checkpoint.max_tokens)
    reading = replace(
        recipe.reading, encoder=checkpoint.name, revision=checkpoint.revision, max_tokens=max_tokens
    )
    return replace(recipe, reading=reading)
