"""`wassa label` and `wassa agreement`."""

import json
import math
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from wassa_tf.cli.shared_options import Force
from wassa_tf.labelling.endpoint import Endpoint
from wassa_tf.labelling.prompts import TASKS, Prompt
from wassa_tf.progress import console


def label(
    file: Annotated[Path, Argument(help="A table of essays.")],
    base_url: Annotated[
        str, Option(help="An OpenAI-compatible server, such as http://localhost:8080/v1.")
    ],
    llm: Annotated[str, Option(help="The model's name on that server.")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="Where to write. Default: <name>.labelled.csv.")
    ] = None,
    task: Annotated[str, Option(help=f"What to label: {', '.join(TASKS)} or all.")] = Prompt.task,
    prompt: Annotated[
        Literal["scale", "plain"], Option(help="Ask for each of Batson's items, or for one score.")
    ] = "scale",
    text_column: Annotated[str | None, Option(help="The column that holds the essays.")] = None,
    concurrency: Annotated[
        int, Option(min=1, max=256, help="Requests in flight at once.")
    ] = Endpoint.concurrency,
    requests_per_minute: Annotated[
        float | None, Option(help="Send no faster than this, retries included.")
    ] = None,
    timeout: Annotated[float, Option(help="Seconds to wait for a reply.")] = Endpoint.timeout,
    retries: Annotated[
        int, Option(min=0, help="Further tries after a time-out, a 429 or a server error.")
    ] = Endpoint.retries,
    run: Annotated[
        int, Option(min=1, help="Give 2, 3... to ask afresh, for `wassa agreement`.")
    ] = 1,
    force: Force = False,
) -> None:
    """Ask an LLM to label essays. A key, if the server needs one, goes in WASSA_LLM_KEY."""
    from wassa_tf.labelling.label_table import label_table
    from wassa_tf.labelling.labeller import NOTE_COLUMN, SETTINGS_COLUMN
    from wassa_tf.tables.writing import is_standard_output

    endpoint = Endpoint(base_url, llm, concurrency, requests_per_minute, timeout, retries)
    prompts = [Prompt(name, prompt) for name in (TASKS if task == "all" else [task])]
    labels, out = label_table(
        file, endpoint, prompts, out=out, text_column=text_column, run=run, force=force
    )
    notes = labels[NOTE_COLUMN][labels[NOTE_COLUMN] != ""]
    where = "standard output" if is_standard_output(out) else out
    console.print(f"Labelled {len(labels) - len(notes):,} of {len(labels):,} essays: {where}")
    for note, count in notes.value_counts().items():
        console.print(f"  {count:,} with {note}")
    for settings in labels[SETTINGS_COLUMN].str.split().explode().dropna().unique():
        console.print(f"Settings sent: {settings}")


def agreement(
    first: Annotated[Path, Argument(help="A file that `wassa label` wrote.")],
    second: Annotated[Path, Argument(help="The same essays, from another run or LLM.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Krippendorff's alpha (interval) between two labellings of the same essays."""
    from wassa_tf.labelling.agreement import measure_agreement

    results = measure_agreement(first, second)
    if as_json:
        figures = {
            task: {"alpha": None if math.isnan(result.alpha) else result.alpha, "n": result.n}
            for task, result in results.items()
        }
        typer.echo(json.dumps(figures))
        return
    for task, result in results.items():
        alpha = (
            "undefined (no label differs)" if math.isnan(result.alpha) else f"{result.alpha:.3f}"
        )
        typer.echo(f"{task}: Krippendorff's alpha {alpha} over {result.n:,} essays")
