"""The corpora's official file names, and how to find them in a folder."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from wassa_tf.corpora import download
from wassa_tf.errors import InputError
from wassa_tf.files import sha256_of
from wassa_tf.schema import TRAITS
from wassa_tf.tables.cells import number_in
from wassa_tf.tasks.shipped import EMOTION, SHIPPED, TURN_TASKS

RESEARCH_TERMS = "research use only, from the organisers of the WASSA shared tasks"
OPEN_TERMS = "CC BY 4.0; Buechel, Buffone, Slaff, Ungar and Sedoc, EMNLP 2018"
_TERMS_SINCE_2023 = (
    f"{RESEARCH_TERMS}. Empathic Conversations: the essays of WASSA 2023; Omitaomu et al., 2022"
)

# What the columns of the shared task's headerless gold files are, by their number.
GOLD_LAYOUTS = {2: tuple(SHIPPED)[:2], 3: tuple(SHIPPED), 12: (*SHIPPED, *TRAITS)}


@dataclass(frozen=True)
class Release:
    """Lower-case patterns of file names. Gold files label the development set row by row."""

    train: str
    dev: str = ""
    gold: tuple[str, ...] = ()
    writers: str = ""
    terms: str = ""


# In order of preference. The last is for a user's own folder.
RELEASES = (
    Release(
        "messages_train_ready_for_ws.tsv",
        "messages_dev_features_ready_for_ws*.tsv",
        gold=("goldstandard_dev_2022.tsv", "goldstandard_dev.tsv"),
        terms=RESEARCH_TERMS,
    ),
    Release(
        "wassa23_essay_level_with_labels_train.tsv",
        "wassa23_essay_level_dev.tsv",
        gold=("goldstandard_dev.tsv",),
        terms=_TERMS_SINCE_2023,
    ),
    Release(
        "trac3_emp_train*.csv",
        "trac3_emp_dev*.csv",
        writers="trac4_per_*.csv",
        terms=_TERMS_SINCE_2023,
    ),
    Release("messages.csv"),
    Release("train.*", "dev.*"),
)


def release_of(path: Path) -> Release | None:
    name = path.name.lower()
    found = (one for one in RELEASES if fnmatch(name, one.train) or fnmatch(name, one.dev))
    return next(found, None)


def terms_of(path: Path | None) -> str:
    """The terms of the published corpus in the file `path`, or "" if it is the user's own."""
    if path is None:
        return ""
    release = release_of(path)
    if release is not None and release.terms:
        return release.terms
    return OPEN_TERMS if path.is_file() and sha256_of(path) == download.SHA256 else ""


def each_of(*terms: str) -> list[str]:
    """Each corpus's part of some `terms`, once. A model joins its corpora's with full stops."""
    return list(dict.fromkeys(filter(None, re.split(r"(?<!\bal)\. ", ". ".join(terms)))))


def is_published(path: Path | None) -> bool:
    """Whether `path` is a release's own training file, and not one that is only named after it."""
    terms, release = terms_of(path), path and release_of(path)
    if path is None or not release or not release.terms:
        return bool(terms)
    return path.name.lower() == release.train.replace("*", "")


def renumbers_writers(path: Path) -> bool:
    """Whether an id in the file `path` is someone else's in the release's other files."""
    return path.name.lower().startswith("wassa23")


def gold_layout(first_row: Sequence[str], wanted: Sequence[str]) -> tuple[str, ...] | None:
    """The columns of a headerless gold file that starts with `first_row`, if it is an official one.

    An essay's third label is a word. A turn's is a number, as its first two are.
    """
    if len(first_row) == len(TURN_TASKS) and not math.isnan(number_in(first_row[-1])):
        names = tuple(task.name for task in TURN_TASKS)
        own = {*names, *(task.column for task in TURN_TASKS)}
        return names if own.intersection(wanted) else None
    return GOLD_LAYOUTS.get(len(first_row))


def gold_task_of(first_cell: str) -> str | None:
    """The task of a headerless gold file that starts with a word, if that word is a label."""
    return EMOTION.name if set(first_cell.split("/")) & {*EMOTION.classes, "hope"} else None


def files_named(folder: Path, pattern: str) -> list[Path]:
    """Matching files, shortest name first, so that an original comes before its offshoots."""
    found = (path for path in folder.glob("*") if fnmatch(path.name.lower(), pattern))
    files = (path for path in found if path.is_file() and ".predictions." not in path.name)
    return sorted(files, key=lambda path: (len(path.name), path.name))


def find_split(folder: Path) -> tuple[Path, Path | None]:
    """The preferred training file in `folder` or one level down, and its development file."""
    folders = [folder, *sorted(path for path in folder.glob("[!.]*") if path.is_dir())]
    for release in RELEASES:
        for place in folders:
            if trains := files_named(place, release.train):
                devs = files_named(place, release.dev)
                labelled = (dev for dev in devs if not release.gold or gold_beside(dev))
                return trains[0], next(labelled, None)
    raise InputError(
        f"{folder} holds no training file with a known name, such as "
        "messages_train_ready_for_WS.tsv or train.csv. Give the file itself to --data."
    )


def gold_beside(path: Path) -> Path | None:
    release = release_of(path)
    if release is None or not fnmatch(path.name.lower(), release.dev):
        return None
    return next((gold for name in release.gold for gold in files_named(path.parent, name)), None)


def writers_beside(path: Path) -> list[Path]:
    release = release_of(path)
    return files_named(path.parent, release.writers) if release else []
