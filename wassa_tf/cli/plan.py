"""`wassa plan`."""

import json
from typing import Annotated

from typer import Option

from wassa_tf.errors import InputError


def plan(
    effect: Annotated[
        float, Option(metavar="D", help="Cohen's d that you expect on the questionnaire.")
    ],
    model: Annotated[
        str | None, Option(help="Take r from this model's card. Default: the default model.")
    ] = None,
    task: Annotated[str | None, Option(help="The model's score. Default: its first.")] = None,
    r: Annotated[
        float | None, Option("--r", help="Your own r between the score and the questionnaire.")
    ] = None,
    answers_each: Annotated[int, Option(metavar="N", help="Answers from each writer.")] = 1,
    rated: Annotated[
        float,
        Option(metavar="SHARE", help="The share of writers who also answer the questionnaire."),
    ] = 0.0,
    icc: Annotated[float, Option(help="The correlation between one writer's answers.")] = 0.5,
    power: Annotated[float, Option(help="The chance of finding the effect.")] = 0.8,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say how many writers a comparison of two groups needs."""
    if r is not None and (model or task):
        raise InputError(
            "--r takes the place of a model's r. Leave out --r, or --model and --task."
        )
    from wassa_tf.analysis import planning
    from wassa_tf.cli.figures import make_console, print_table
    from wassa_tf.reports.layout import TextTable

    r, source = planning.model_r(model, task) if r is None else (r, "as given")
    made = planning.plan(effect, r, answers_each, rated, icc, power)
    made["r_source"] = source
    if as_json:
        print(json.dumps(made, indent=2))
        return
    output = make_console()
    ratings = f", of whom {made['rated_writers']:,} also answer the questionnaire" * bool(rated)
    output.print(
        f"You need {made['writers_per_group']:,} writers in each of two groups, or "
        f"{made['writers']:,} in all{ratings}.",
        style="bold",
        soft_wrap=True,
    )
    output.print(
        f"That gives {power:.0%} power for d = {effect:g} on the questionnaire, in a two-sided "
        f"test at 5%, if r is {r:.2f} ({source}).",
        soft_wrap=True,
    )
    rows: dict[int, list[str]] = {}
    for design in made["alternatives"]:
        answers = design["answers_each"]
        rows.setdefault(answers, [str(answers)]).append(f"{design['writers_per_group']:,}")
    shares = dict.fromkeys(design["rated"] for design in made["alternatives"])
    header = [f"{100 * share:g}% rated" if share else "scores alone" for share in shares]
    note = (
        "Scores alone show the effect only if the model errs alike in both groups. Ratings from a "
        "random share of the writers need no such assumption, and so a small share can take more "
        f"writers than none. One writer's answers are taken to correlate {icc:g} (--icc). Stimuli "
        "that are sampled need more writers than this."
    )
    table = TextTable("Writers in each group", ["answers each", *header], [*rows.values()], note)
    print_table(output, table)
