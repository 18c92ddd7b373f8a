"""A penalty on telling apart texts that should score the same, such as an essay and its typos."""

import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from wassa_tf.corpora import splits
from wassa_tf.systems.cloze.edits import PADDING, TYPING, edited
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.job import Job

_ESSAYS_EDITED = 500
_LONGEST_EDITED = 1000  # characters: a longer essay costs more and teaches no more
# Noise in one text's score averages out of a study, and a drift that all texts share does not. So
# the mean change from each kind of edit weighs this many times more.
_DRIFT_WEIGHT = 12.0


def edited_sets(texts: Iterable[str], most: int = _ESSAYS_EDITED) -> pd.DataFrame:
    """Up to `most` of `texts`, each beside a mistyped and a padded copy, as `Job.alike` has them.

    They are chosen by a hash, so that two folds of one corpus choose mostly the same.
    """
    usable = {text for text in texts if len(text) <= _LONGEST_EDITED}
    rows = []
    for text in sorted(usable, key=lambda text: (zlib.crc32(text.encode()), text))[:most]:
        copies = [("unedited", text), edited(text, TYPING), edited(text, PADDING)]
        rows += [(text, kind, copy) for kind, copy in copies]
    return pd.DataFrame(rows, columns=["set", "kind", "essay"]).assign(weight=1.0)


def alike_texts(job: Job, head: ClozeHead) -> pd.DataFrame:
    """The sets of texts that `head` must score the same, as `Job.alike` has them."""
    essays = job.train["essay"][splits.measurable(job.train, job.tasks)]
    texts = pd.concat([edited_sets(essays), job.alike], ignore_index=True)
    return texts if head.recipe.behaviour else texts[:0]


def invariance_penalty(job: Job, head: ClozeHead) -> np.ndarray:
    """P, [features, features]: w' P w is how far a kernel w moves texts that should score alike."""
    if (texts := alike_texts(job, head)).empty:
        return np.zeros((head.pool.size, head.pool.size), np.float32)
    features = pd.DataFrame(head.standard(job.read(texts, head).features[0]).numpy())
    changes = features - features.groupby(texts["set"]).transform("mean")
    changes = changes.mul(np.sqrt(texts["weight"].astype(np.float32)), axis=0)
    by_kind = changes.groupby(texts["kind"])
    drifts = by_kind.mean().mul(np.sqrt(_DRIFT_WEIGHT * by_kind.size()), axis=0)
    rows = np.vstack([changes, drifts], dtype=np.float32)
    return head.recipe.invariance_weight * (rows.T @ rows)
