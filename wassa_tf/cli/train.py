"""`wassa train` and `wassa crossval`, which share the options that describe a training run."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

_COLUMNS = functools.partial(Option, rich_help_panel="Your own columns")
_LLM = functools.partial(Option, rich_help_panel="Labels from an LLM")
_RECIPE = functools.partial(Option, rich_help_panel="Changing the system's recipe")


def _shared_options(
    task: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[:KIND]",
            help="A column of labels. May be repeated. The kind is score, class or labels, and is "
            "read from the labels if left out. Default: all, the default model's three tasks.",
        ),
    ] = None,
    system: Annotated[str | None, Option(help="See `wassa models`. Default: pvg.")] = None,
    data: Annotated[
        list[Path] | None,
        Option(help="Files or folders. Else WASSA_DATA, else ./data, else the open corpus."),
    ] = None,
    seed: Annotated[int, Option(help="The same seed repeats a run.")] = 0,
    precision: Annotated[str | None, Option(help="float32 or bfloat16.")] = None,
    text_column: Annotated[str | None, _COLUMNS(help="The column of essays.")] = None,
    label_column: Annotated[str | None, _COLUMNS(help="The column of --task's labels.")] = None,
    writer_column: Annotated[str | None, _COLUMNS(help="The column of writers' ids.")] = None,
    conversation_column: Annotated[
        str | None, _COLUMNS(help="replies: the column of conversations' ids.")
    ] = None,
    context_column: Annotated[
        str | None, _COLUMNS(help="replies: the column of the message answered.")
    ] = None,
    scale: Annotated[
        tuple[float, float] | None, _COLUMNS(metavar="LOW HIGH", help="The range of the labels.")
    ] = None,
    ratings: Annotated[
        list[Path] | None, _COLUMNS(help="A filled sheet from `wassa sample`. May be repeated.")
    ] = None,
    llm_labels: Annotated[list[Path] | None, _LLM(help="Output of `wassa label`.")] = None,
    alpha: Annotated[
        float | None, _LLM(help="Take the LLM's label where it differs by more than this.")
    ] = None,
    extra: Annotated[Path | None, _LLM(help="Essays to add, with the LLM's labels.")] = None,
    with_traits: Annotated[
        bool | None, _RECIPE("--with-traits", help="base, large, fast: also read the traits.")
    ] = None,
    teacher: Annotated[
        str | None, _RECIPE(metavar="SYSTEM", help="base, fast: learn scores from this system.")
    ] = None,
    start_from: Annotated[
        str | None, _RECIPE(metavar="MODEL", help="Adapt one of our models, such as base.")
    ] = None,
    behaviour: Annotated[
        bool | None,
        _RECIPE(
            "--behaviour/--no-behaviour",
            help="Our systems: ignore typing and identity. On by default.",
        ),
    ] = None,
    encoder: Annotated[str | None, _RECIPE(help="An encoder's folder or hub name.")] = None,
    max_tokens: Annotated[int | None, _RECIPE(help="The encoder's window.")] = None,
    long_text: Annotated[str | None, _RECIPE(help="head, tail, middle, sliding or parts.")] = None,
    epochs: Annotated[int | None, _RECIPE(help="At most this many.")] = None,
    learning_rate: Annotated[float | None, _RECIPE(help="The optimiser's highest rate.")] = None,
    batch_size: Annotated[int | None, _RECIPE(help="Essays in each optimiser step.")] = None,
    train_layers: Annotated[
        int | None, _RECIPE(metavar="K", help="Fine-tune only the top K layers: far quicker.")
    ] = None,
    nrc: Annotated[Path | None, _RECIPE(help="PVG: a folder of the official NRC files.")] = None,
    select_features: Annotated[
        bool | None,
        _RECIPE("--select-features", help="PVG: choose lexical features on the training set."),
    ] = None,
    loss_weights: Annotated[
        tuple[float, float, float] | None,
        _RECIPE(metavar="SCORE HIGH EMOTION", help="PVG: weights for its three losses."),
    ] = None,
) -> None:
    """Only its signature is used."""


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the shared options in place of the command's `**shared`."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = inspect.signature(_shared_options).parameters.values()
    command.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    command.__annotations__ |= _shared_options.__annotations__
    return command


@_with_shared_options
def train(
    dev: Annotated[
        Path | None, Option(help="A development file. Else a tenth of the writers are set aside.")
    ] = None,
    gold: Annotated[Path | None, Option(help="Labels that follow --dev row by row.")] = None,
    out: Annotated[Path | None, Option(help="The model's folder, which must be new.")] = None,
    export: Annotated[bool, Option("--export", help="Also export it for TF Serving.")] = False,
    **shared: Any,
) -> None:
    """Train a model, measure it on held-out writers, and save it."""
    from wassa_tf.cli.figures import print_results
    from wassa_tf.models.catalogue import SERVING, choose_models
    from wassa_tf.training import run
    from wassa_tf.training.card import about_labels

    predictor = run.train(dev=dev, gold=gold, out=out, **_with_task(shared))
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


@_with_shared_options
def crossval(
    folds: Annotated[int, Option(help="How many folds.")] = 5,
    seeds: Annotated[
        list[str] | None,
        Option(help="A list such as 0,42,100, or one number N for seeds 0 to N-1."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    **shared: Any,
) -> None:
    """Cross-validate a system, in folds by writer."""
    from wassa_tf.cli.figures import print_results
    from wassa_tf.training import crossval as run
    from wassa_tf.training.options import Options

    data, options = shared.pop("data"), Options(**_with_task(shared))
    results = run.crossval(data, options, folds, _seed_list(seeds or []))
    how = " by writer" * results["by_writer"]
    print_results(results, as_json, f"{results['system']}, {folds} folds{how}")


def _with_task(shared: dict[str, Any]) -> dict[str, Any]:
    return shared | {"task": shared["task"] or "all"}


def _seed_list(given: list[str]) -> list[int]:
    try:
        numbers = [int(part) for part in " ".join(given).replace(",", " ").split()]
    except ValueError:
        raise BadParameter("give whole numbers, such as 0,42,100.", param_hint="--seeds") from None
    return list(range(numbers[0])) if len(numbers) == 1 else numbers
