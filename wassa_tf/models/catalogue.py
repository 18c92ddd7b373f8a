"""Where models live, and which one each task gets when the user names none."""

from contextlib import suppress
from pathlib import Path

from wassa_tf.errors import InputError
from wassa_tf.files import shipped_file
from wassa_tf.models.folder import CUSTOM, Model, read_model
from wassa_tf.tasks import SHIPPED, Score
from wassa_tf.tasks.shipped import SUPPORT_TASKS, TURN_TASKS

TRAINED = Path("saved_models/trained")
SERVING = Path("saved_models/serving")
DEFAULT_MODEL = "base"

_HEADLINES = {"pearson": "r", "macro_f1": "macro-F1"}


def shipped_folders() -> dict[str, Path]:
    return _folders(shipped_file("saved_models/pretrained"))


def trained_models() -> list[Model]:
    """Newest first."""
    models = map(read_model, _folders(TRAINED).values())
    return sorted(models, key=lambda model: model.config["created"], reverse=True)


def _folders(parent: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(parent.glob("[!.]*/config.json"))}


def find_model(name: str | Path) -> Model:
    """`name` is a folder, or the name of a shipped or a trained model."""
    folder, named = Path(name), _folders(TRAINED) | shipped_folders()
    if str(name) in named and not (folder / "config.json").is_file():
        folder = named[str(name)]
    if not folder.is_dir():
        raise InputError(f"There is no model {name}. Give a folder, or one of: {', '.join(named)}.")
    return read_model(folder)


def model_with(identity: str) -> Model | None:
    """The model that has this `Model.identity`: shipped, trained, or in a folder of its name."""
    named = Path(identity.rpartition("@")[0].removeprefix(CUSTOM))
    for folder in (named, *shipped_folders().values(), *_folders(TRAINED).values()):
        with suppress(InputError, OSError):  # not a model, or a damaged one
            if (model := read_model(folder)).identity == identity:
                return model
    return None


def choose_models(name: str | Path | None) -> dict[str, Model]:
    """For each task, the model called `name`.

    With no name, each of the default model's tasks gets the newest trained model that learnt it
    from a published corpus's own labels, and otherwise the default model. What a user's own labels
    mean, only they know, so such a model is never taken unasked.
    """
    if name is not None:
        model = find_model(name)
        return dict.fromkeys(model.tasks, model)
    default = read_model(shipped_folders()[DEFAULT_MODEL])
    candidates = [model for model in trained_models() if model.config["data"]["published"]]
    return {
        task: next((model for model in candidates if task in model.tasks), default)
        for task in default.tasks
    }


def label_of(model: Model) -> str:
    shipped = model.folder in shipped_folders().values()
    return model.folder.name if shipped else str(model.folder)


def headline(model: Model, name: str) -> str:
    """The validation figure of `model`'s task `name`, with what it is worth."""
    task = model.tasks[name]
    metric = task.metric_names[0]

    def figure(results: dict) -> str:
        value = results.get(name, {}).get(metric)
        return "undefined" if value is None else f"{value:.3f}"

    # A user's study is new to the model, so prefer the figure from a study that was left out.
    metrics = model.metrics.get("left_out", model.metrics)
    text = f"{_HEADLINES[metric]} {figure(metrics)}"
    if any(head.predicts(name) and head.recipe.writer_columns for head in model.heads):
        if alone := metrics.get("text_only"):
            text += f" ({figure(alone)} from text alone)"
        elif "text_only" in metrics:  # no held-out essay had the details
            text += " from text alone"

    # Name the column of labels only if the user chose it. The shipped tasks' are fixed.
    column = None if task in (*TURN_TASKS, *SUPPORT_TASKS) else task.column
    own = [f"the column {column!r}"] if column else []
    if isinstance(task, Score) and task.scale != getattr(SHIPPED.get(name), "scale", None):
        own.append("a scale of {:g} to {:g}".format(*task.ends))
    verb = "predicts" if column else "scores on"
    return f"{text} on {metrics['measured_on']}" + f". It {verb} {' on '.join(own)}" * bool(own)
