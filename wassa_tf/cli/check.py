"""`wassa check`."""

import json
from typing import Annotated

from typer import Option

from wassa_tf.cli.shared_options import Precision


def check(
    model: Annotated[str | None, Option(help="A model's name or folder.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    precision: Precision = None,
) -> None:
    """Test whether a model follows the writer's stance, and ignores typing and identity."""
    from wassa_tf.behaviour.checking import check_table, run
    from wassa_tf.cli.figures import make_console, print_table
    from wassa_tf.reports.layout import TextTable
    from wassa_tf.scoring.predictor import load

    results = run.check(load(model, precision))
    if as_json:
        print(json.dumps(results, indent=2, allow_nan=False))
        return
    terminal = make_console(140)  # so that each kind keeps to one line
    print_table(terminal, TextTable("", *check_table(results)))
    terminal.print(
        f"\n{results['model']} passed {results['passed']} kinds and failed {results['failed']}. "
        f"Of {results['texts']:,} texts, {results['unscored']:,} got no score.\n"
        "A gap is how far a kind scores under its opposite, such as cruelty under sympathy.\n"
        "A drift is the size of the mean change after an edit. A range is over identities' means."
    )
