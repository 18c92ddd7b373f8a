"""`wassa sample`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wassa_tf.cli.shared_options import Force
from wassa_tf.progress import console


def sample(
    file: Annotated[Path, Argument(help="A table of texts.")],
    rows: Annotated[int, Option(min=1, help="How many to draw in all.")],
    out: Annotated[Path, Option("--out", "-o", help="The sheet. Its suffix picks the format.")],
    by: Annotated[str | None, Option(help="Give each group of this column its share.")] = None,
    construct: Annotated[
        Path | None, Option(help="A TOML file that defines what will be rated.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed draws the same rows.")] = 0,
    text_column: Annotated[str | None, Option(help="The column that holds the texts.")] = None,
    force: Force = False,
) -> None:
    """Draw a random, blind sheet of texts for people to rate, to give to --ratings."""
    from wassa_tf.labelling.constructs import read_construct
    from wassa_tf.labelling.sheets import write_sheet

    rated = None if construct is None else read_construct(construct)
    sheet = write_sheet(
        file, rows, out, by=by, construct=rated, seed=seed, text_column=text_column, force=force
    )
    console.print(f"Drew {len(sheet):,} texts: {out}")
    console.print(f"Give each rater a copy, to fill in {', '.join(sheet.columns[2:])}.")
    if rated is not None:
        console.print(f"{rated.name}: {rated.definition}")
        console.print(f"A rating is {rated.allowed}.")
        if rated.reversed:
            console.print("Rate every item as it is worded. Reversed ones are turned later.")
