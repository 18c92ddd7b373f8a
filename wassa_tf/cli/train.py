"""`wassa train` and `wassa crossval`, which share the options that describe a training run."""

import inspect
import re
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, get_origin

from typer import BadParameter, Option

from wassa_tf.training.options import DataOption, Options, TrainArguments, flag

Command = Callable[..., None]


def _with_options(*declared: Field) -> Callable[[Command], Command]:
    """Show typer the `declared` options in place of the command's `**given`."""

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*map(_parameter, declared), *own]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {param.name: param.annotation for param in parameters}
        return command

    return decorate


def _parameter(declared: Field) -> inspect.Parameter:
    name, about = declared.name, declared.metadata
    repeats = get_origin(about["type"]) is list
    option = Option(
        flag(name) + f"/{flag('no_' + name)}" * about.get("negatable", False),
        help=about["help"] + " May be repeated." * repeats,
        metavar=about.get("metavar"),
        rich_help_panel=about.get("panel"),
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=[declared.default] if repeats and declared.default else declared.default,
        annotation=Annotated[about["type"] | None, option],
    )


@_with_options(*fields(TrainArguments))
def train(
    export: Annotated[bool, Option("--export", help="Also export it for TF Serving.")] = False,
    **given: Any,
) -> None:
    """Train a model, measure it on held-out writers, and save it."""
    from wassa_tf.cli.figures import print_results
    from wassa_tf.models.catalogue import SERVING, choose_models
    from wassa_tf.training import run
    from wassa_tf.training.card import about_labels

    predictor = run.train(**given)
    model = next(iter(predictor.models.values()))
    title = f"{model.config['name']} on {model.metrics['measured_on']}"
    print_results(model.metrics, as_json=False, title=title)
    for line in about_labels(model):
        print(line)
    if export:
        from wassa_tf.scoring.predictor import Predictor
        from wassa_tf.serving.export import export_model

        # With the other tasks' defaults, or a running server's clients would lose those outputs.
        models = choose_models(None) | predictor.models
        print(f"Exported {export_model(Predictor(models, 'float32'), SERVING)}")
    folder = model.folder.resolve()
    shown = str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)
    # Double quotes are the only kind that every shell, and Windows's, understands.
    shown = shown if re.fullmatch(r"[\w./\\:-]+", shown) else f'"{shown}"'
    print(f"\nTo score with it: python predict.py FILE --model {shown}")


@_with_options(*fields(DataOption), *fields(Options))
def crossval(
    folds: Annotated[int, Option(help="How many folds.")] = 5,
    seeds: Annotated[
        list[str] | None,
        Option(help="A list such as 0,42,100, or one number N for seeds 0 to N-1."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    **given: Any,
) -> None:
    """Cross-validate a system, in folds by writer."""
    from wassa_tf.cli.figures import print_results
    from wassa_tf.training import crossval as run

    data, options = given.pop("data"), Options(**given)
    results = run.crossval(data, options, folds, _seed_list(seeds or []))
    how = " by writer" * results["by_writer"]
    print_results(results, as_json, f"{results['system']}, {folds} folds{how}")


def _seed_list(given: list[str]) -> list[int]:
    try:
        numbers = [int(part) for part in " ".join(given).replace(",", " ").split()]
    except ValueError:
        raise BadParameter("give whole numbers, such as 0,42,100.", param_hint="--seeds") from None
    return list(range(numbers[0])) if len(numbers) == 1 else numbers
