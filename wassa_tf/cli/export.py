"""`wassa export`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def export(
    model: Annotated[str | None, Option(help="A model's name or folder.")] = None,
    out: Annotated[
        Path | None, Option(help="The folder of versions. Else saved_models/serving.")
    ] = None,
    precision: Annotated[
        str, Option(help="bfloat16 is faster only if the server's CPU has it.")
    ] = "float32",
) -> None:
    """Write a SavedModel for TF Serving, as the next numbered version."""
    from wassa_tf.files import check_writable
    from wassa_tf.models.catalogue import SERVING
    from wassa_tf.runtime import check_precision, start_tensorflow
    from wassa_tf.scoring.predictor import load

    check_precision(precision, float_for="an export")
    out = out or SERVING
    check_writable(out / "next version", "--out")
    predictor = load(model, precision)
    start_tensorflow()
    from wassa_tf.serving.export import export_model

    print(export_model(predictor, out))
