"""`make models`: from the corpora to the shipped folders, their cards and the manual's tables."""

import hashlib
import logging
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from recipes.manual import ROOT, write_tables
from wassa_tf.errors import WassaError
from wassa_tf.runtime import start_tensorflow

# A teacher comes before its students.
MODELS = ("pvg", "replies", "large", "base", "multilingual", "fast")
SHIPPED = ROOT / "saved_models/pretrained"


def main(
    corpora: Annotated[Path, typer.Argument(help="The folder of corpora.")],
    models: Annotated[list[str] | None, typer.Argument(help="By default, all of them.")] = None,
) -> None:
    """Rebuild shipped models. A run that was stopped carries on from its last finished step."""
    if unknown := set(models or ()) - set(MODELS):
        raise WassaError(f"There is no model {min(unknown)}. The models are {', '.join(MODELS)}.")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    start_tensorflow()
    from recipes import essay_models, published, replies

    others = {"pvg": published.build_pvg, "replies": replies.build}
    for name in (name for name in MODELS if name in (models or MODELS)):
        build: Callable[[str, Path, Path], Path] = others.get(name, essay_models.build)
        work = _work_folder(name, None if name in others else essay_models.BUILDS[name].teacher)
        _replace(SHIPPED / name, build(name, corpora, work), work)
        write_tables()


def _work_folder(name: str, teacher: str | None) -> Path:
    """Named for its code, its texts and its `teacher`, so that no stale step is reused."""
    sources = [*ROOT.glob("recipes/**/*.*"), *ROOT.glob("wassa_tf/**/*.*")]
    sources = sorted(path for path in sources if path.suffix in (".py", ".tsv", ".txt"))
    if teacher is not None:
        sources += sorted((SHIPPED / teacher).glob("*.safetensors"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    (work := ROOT / "build/models" / f"{name}-{digest[:12]}").mkdir(parents=True, exist_ok=True)
    return work


def _replace(shipped: Path, built: Path, work: Path) -> None:
    """By renaming, so that the shipped folder is always whole. The old one stays in `work`."""
    draft, old = work / "draft", work / "replaced"
    for folder in (draft, old):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(built, draft)
    if shipped.exists():
        shipped.rename(old)
    draft.rename(shipped)


if __name__ == "__main__":
    try:
        typer.run(main)
    except WassaError as error:
        sys.exit(str(error))
