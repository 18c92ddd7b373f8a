"""Teaching a small encoder the outputs of a larger model, and storing it whole.

The teacher is fitted without WASSA 2023 and without one fold of the other writers, and the student
reads none of their texts. So the same student can be measured on them, and then shipped.
"""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from recipes import essay_figures, studies
from recipes.measuring import kept, predict_texts
from recipes.tuning import TuningSettings, tune
from wassa_tf.corpora import splits
from wassa_tf.encoder.storing import store_encoder
from wassa_tf.encoder.tuning import Tuning
from wassa_tf.systems.cloze.invariance import edited_sets
from wassa_tf.systems.cloze.recipe import ClozeRecipe
from wassa_tf.tasks import Score
from wassa_tf.training import fitting
from wassa_tf.training.plan import Plan

_RECOMBINED = 6000
# How often tuning sees a text. The other studies' texts come twice, and all the rest once.
_REPEATS = {"WASSA 2022": 4, studies.ANSWERS: 5}


def distil(
    teacher: Plan, further: list[str], recipe: ClozeRecipe, settings: TuningSettings, path: Path
) -> None:
    """Tune a student, and store it.

    Args:
        teacher: The larger model's texts, and its recipe on its tuned encoder.
        further: Texts with no label, so that the student follows the teacher on other subjects too.
        recipe: The student's.
        settings: How the student's layers are tuned.
        path: The file to write. The teacher's outputs are kept beside it.
    """
    texts = kept(path.with_name("taught.parquet"), lambda: _taught(teacher, further))
    texts = texts.loc[texts.index.repeat(texts["repeats"])].assign(epochs=1)
    targets = {
        # A score's first output is the score. The classes' outputs follow the likeliest's name.
        task: texts[[f"pred_{name}" for name in names]].to_numpy(np.float32)
        for task in teacher.tasks
        for names in [task.outputs[:1] if isinstance(task, Score) else task.outputs[1:]]
    }
    changes = path.with_name("changes.safetensors")
    tune(recipe, settings, texts, targets, fitting.encoders_for(teacher), changes)
    store_encoder(replace(recipe.reading, tuning=Tuning.of(changes)).checkpoint(), {}, path)


def _taught(teacher: Plan, further: list[str]) -> pd.DataFrame:
    """Every text that the student may read, with the teacher's outputs for it."""
    assert teacher.alike is not None
    held_out = pd.concat(
        [essay_figures.folds(teacher)[0], essay_figures.study(teacher, "WASSA 2023")]
    )
    train = splits.without(teacher.data.train, held_out)
    essays = train["essay"][splits.measurable(train, teacher.tasks)]
    # The main study's essays are few, and the student is judged on their like: they count thrice.
    sources = [*essays, *essays, *essays, *train["essay"][train["study"].isin(studies.RATED)]]
    copies = [*edited_sets(essays)["essay"], *teacher.alike["essay"]]
    texts = list(dict.fromkeys([*train["essay"], *copies, *_recombined(sources), *further]))
    heads = essay_figures.heads_without(teacher, held_out, teacher.tasks)
    taught = predict_texts(teacher, heads, texts).assign(essay=texts)
    repeats = train["study"].map(_REPEATS).fillna(2).groupby(train["essay"]).max()
    taught["repeats"] = taught["essay"].map(repeats).fillna(1)
    return taught.dropna(subset="pred_empathy").reset_index(drop=True)


def _recombined(essays: list[str]) -> list[str]:
    """New texts in real writers' words: a few sentences of one essay, or of two."""
    random = Random(0)

    def passage() -> str:
        sentences = re.split(r"(?<=[.!?])\s+", random.choice(essays))
        first = random.randrange(len(sentences))
        return " ".join(sentences[first : first + random.randint(1, 3)])[:400]

    return [" ".join(passage() for _ in range(random.randint(1, 2))) for _ in range(_RECOMBINED)]
