"""`wassa label` and `wassa agreement`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wassa_tf.cli.shared_options import Force
from wassa_tf.errors import InputError
from wassa_tf.labelling.endpoint import Endpoint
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
    construct: Annotated[
        list[Path] | None, Option(help="A TOML file that defines what to rate. May be repeated.")
    ] = None,
    task: Annotated[
        str | None, Option(help="Or one of Batson's scales: empathy (the default), distress, all.")
    ] = None,
    prompt: Annotated[
        Literal["scale", "plain"], Option(help="Ask for each of its items, or for one score.")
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
    from wassa_tf.labelling.constructs import read_construct, shipped_constructs
    from wassa_tf.labelling.label_table import label_table
    from wassa_tf.labelling.prompts import Prompt
    from wassa_tf.tables.writing import is_standard_output

    endpoint = Endpoint(base_url, llm, concurrency, requests_per_minute, timeout, retries)
    if construct and task:
        raise InputError("Give --construct or --task, not both.")
    constructs = list(map(read_construct, construct)) if construct else shipped_constructs(task)
    prompts = [Prompt(each.without_items() if prompt == "plain" else each) for each in constructs]
    labels, out = label_table(
        file, endpoint, prompts, out=out, text_column=text_column, run=run, force=force
    )
    notes = labels["llm_note"][labels["llm_note"] != ""]
    where = "standard output" if is_standard_output(out) else out
    console.print(f"Labelled {len(labels) - len(notes):,} of {len(labels):,} essays: {where}")
    for note, count in notes.value_counts().items():
        console.print(f"  {count:,} with {note}")
    for settings in labels["llm_settings"].str.split().explode().dropna().unique():
        console.print(f"Settings sent: {settings}")


def agreement(
    first: Annotated[Path, Argument(help="A file that `wassa label` wrote.")],
    second: Annotated[Path, Argument(help="The same essays, from another run or LLM.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Krippendorff's alpha between two labellings of the same essays."""
    from wassa_tf.labelling.agreement import measure_agreement

    results = measure_agreement(first, second)
    if as_json:
        print(json.dumps({task: result._asdict() for task, result in results.items()}))
        return
    for task, (alpha, n) in results.items():
        figure = "undefined (no label differs)" if alpha is None else f"{alpha:.3f}"
        print(f"{task}: Krippendorff's alpha {figure} over {n:,} essays")
