"""Measure empathy, distress and emotion in what people write.

>>> import wassa_tf
>>> scores = wassa_tf.load().predict(["I wish I could help them."])
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wassa_tf.analysis.comparing import compare as compare
    from wassa_tf.behaviour.checking.run import check as check
    from wassa_tf.corpora.reading import Corpus as Corpus
    from wassa_tf.evaluation.run import evaluate as evaluate
    from wassa_tf.scoring.embedder import Embedder as Embedder
    from wassa_tf.scoring.predictor import load as load
    from wassa_tf.training.run import train as train

__version__ = "0.4.0"

_HOMES = {
    "Corpus": "corpora.reading",
    "Embedder": "scoring.embedder",
    "check": "behaviour.checking.run",
    "compare": "analysis.comparing",
    "evaluate": "evaluation.run",
    "load": "scoring.predictor",
    "train": "training.run",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `wassa --help` does not wait for pandas.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
