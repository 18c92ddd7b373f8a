"""`wassa app`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from wassa_tf.errors import WassaError
from wassa_tf.progress import console


def app(
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: the first free one from 7860.")
    ] = None,
    model: Annotated[
        str | None, Option(help="The model to start with: a name or a folder.")
    ] = None,
) -> None:
    """Score essays and survey files in a browser on this computer."""
    if find_spec("gradio") is None:
        raise WassaError(
            "The page needs the gradio package. In the project's folder, run: pip install '.[app]'"
        )
    from wassa_tf.app.models import Models
    from wassa_tf.app.server import serve
    from wassa_tf.scoring.predictor import load

    models = Models(load(model), named=model is not None)
    serve(models, port, lambda url: console.print(f"Open {url} in a browser. Ctrl-C stops."))
