"""Where models live, and which one each task gets when the user names none."""

from pathlib import Path

from wassa_tf.errors import InputError
from wassa_tf.files import shipped_file
from wassa_tf.models.folder import Model, read_model
from wassa_tf.schema import SCORE_SCALE, TASKS

TRAINED = Path("saved_models/trained")
SERVING = Path("saved_models/serving")
DEFAULT_MODEL = "base"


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


def choose_models(name: str | Path | None) -> dict[str, Model]:
    """For each task: the named model, else the newest trained one, else the shipped default."""
    if name is not None:
        model = find_model(name)
        return dict.fromkeys(model.tasks, model)
    candidates = [model for model in trained_models() if not model.config["data"]["example"]]
    candidates.append(read_model(shipped_folders()[DEFAULT_MODEL]))
    return {task: next(model for model in candidates if task in model.tasks) for task in TASKS}


def label_of(model: Model) -> str:
    shipped = model.folder in shipped_folders().values()
    return model.folder.name if shipped else str(model.folder)


def headline(model: Model, task: str) -> str:
    """A task's validation figure, with what it is worth."""
    name, title = ("macro_f1", "macro-F1") if task == "emotion" else ("pearson", "r")

    def figure(results: dict) -> str:
        value = results.get(task, {}).get(name)
        return "undefined" if value is None else f"{value:.3f}"

    text = f"{title} {figure(model.metrics)}"
    if any(task in head.tasks and head.recipe.writer_columns for head in model.heads):
        if alone := model.metrics.get("text_only"):
            text += f" ({figure(alone)} from text alone)"
        elif "text_only" in model.metrics:  # no held-out essay had the details
            text += " from text alone"
    return f"{text} on {model.metrics['measured_on']}{_own_labels(model, task)}"


def _own_labels(model: Model, task: str) -> str:
    """A warning that a task's name stands for the user's own column or scale."""
    column = model.config["data"]["label_column"]
    scale = next(head.scales.get(task, SCORE_SCALE) for head in model.heads if task in head.tasks)
    parts = [f"the column {column!r}"] if column else []
    if scale != SCORE_SCALE:
        parts.append("a scale of {:g} to {:g}".format(*scale))
    return f". It predicts {' on '.join(parts)}" if parts else ""
