"""Building the shipped `pvg`, which is trained as its paper says."""

from pathlib import Path

from recipes import studies
from recipes.measuring import add_to_card, checked, saved_heads, trained
from wassa_tf.tasks import SHIPPED
from wassa_tf.training import fitting
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan


def build_pvg(name: str, corpora: Path, work: Path) -> Path:
    """Build the model `name` from `corpora` in the folder `work`, and say where it is there."""
    options = Options(tuple(SHIPPED.values()), system=name)
    plan = fitting.screened(make_plan(options, studies.wassa(corpora, 2022)))
    folder = trained(plan, work)
    add_to_card(folder, check=checked(plan, saved_heads(plan, folder)))
    return folder
