"""Finding the same writer or the same essay twice, whatever the ids say."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wassa_tf.schema import CONTEXT_COLUMNS, DEMOGRAPHICS, TRAITS

# Strangers give the same short answer ("none", "I feel sad for them"), so it identifies nobody.
DISTINCTIVE_WORDS = 6
_DISTINCTIVE_IN_A_THREAD = 30  # with the turns before it, and so more than greetings


def _words(essay: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", essay).casefold())


def essay_hashes(essays: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each essay, blind to case, punctuation and spacing.

    Model folders store these, so neither the normalisation nor the hash may ever change.
    """
    return _hashes("".join(_words(essay)) for essay in essays)


def profile_hashes(corpus: pd.DataFrame) -> np.ndarray:
    """A hash of each row's full profile, or 0 where it has none. Model folders store these too."""
    # Files print the same trait as 4.429 and 4.428571. Not all of them have income.
    details = corpus.reindex(columns=[*DEMOGRAPHICS, *TRAITS]).to_numpy(float).round(2)
    hashes = _hashes(" ".join(f"{value:.2f}" for value in row) for row in details)
    return np.where(np.isnan(details).any(axis=1), np.uint64(0), hashes)


def _hashes(texts: Iterable[str]) -> np.ndarray:
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, dtype=">u8").astype(np.uint64)


def is_distinctive(essays: Iterable[str]) -> np.ndarray:
    """Which essays are long enough that two people would not write them by chance."""
    return np.array([len(_words(essay)) >= DISTINCTIVE_WORDS for essay in essays], dtype=bool)


def _identities(corpus: pd.DataFrame) -> pd.DataFrame:
    """Each row's writer id, full profile and text hash, missing where it has none."""
    corpus = corpus.reset_index(drop=True)
    profiles = pd.Series(profile_hashes(corpus))
    # Raters label a reply, and people talk to many partners: by writer, every conversation would
    # join every other. So in a thread, it is the thread that must stay on one side.
    threads = corpus.reindex(columns=["thread"])["thread"].astype(object).fillna("").astype(str)
    alone, ids = threads == "", corpus["writer"].mask(threads != "", "thread:" + threads)
    # Many conversations have the same turn, but only a copy has the same turns before it too.
    before = corpus.reindex(columns=CONTEXT_COLUMNS).astype(object).fillna("").astype(str)
    whole = corpus["essay"].astype(str).str.cat(before, sep=" ")
    texts = pd.Series(essay_hashes(whole)).astype(str)
    lengths = pd.Series([len(_words(text)) for text in whole], dtype=int)
    distinctive = lengths >= np.where(alone, DISTINCTIVE_WORDS, _DISTINCTIVE_IN_A_THREAD)
    return pd.DataFrame(
        {
            "id": ids.where(ids != ""),
            "profile": profiles.astype(str).where((profiles != 0) & alone),
            "text": texts.where(distinctive),
        }
    )


def _join(identities: pd.DataFrame) -> np.ndarray:
    """Number the sets of rows that any column connects."""
    from scipy.sparse import coo_array, csgraph  # which is slow to import

    count = len(identities)
    rows = pd.Series(np.arange(count))
    edges = pd.concat(
        rows.groupby(identities[kind].to_numpy()).transform("first").dropna().astype(int)
        for kind in identities
    )
    graph = coo_array((np.ones(len(edges)), (edges.index, edges)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def writer_groups(corpus: pd.DataFrame) -> np.ndarray:
    """One number for each row, shared by the rows that an id, a profile or a text joins.

    Groups are numbered in the order of their ids, so where ids alone decide, scikit-learn's
    splitters treat these numbers exactly as they would the ids.
    """
    identities = _identities(corpus)
    groups = _join(identities)
    in_id_order = groups[identities["id"].sort_values(kind="stable").index]
    return pd.Index(pd.unique(in_id_order)).get_indexer(groups)


def people(corpus: pd.DataFrame) -> np.ndarray:
    """`writer_groups`, but two studies' ids never join. For weights and counts, not for splits."""
    known = corpus["writer"] != ""
    ids = corpus["writer"].mask(known, corpus["study"] + ":" + corpus["writer"])
    return writer_groups(corpus.assign(writer=ids))


def knows_writers(corpus: pd.DataFrame) -> bool:
    """Whether ids or profiles tell who wrote what. If not, no split can be called "by writer"."""
    return bool(
        (corpus["writer"] != "").any() or profile_hashes(corpus).any() or "thread" in corpus
    )


@dataclass(frozen=True)
class Overlap:
    """What an evaluation set shares with a training set."""

    writers: int
    shared_writers: int
    shared_essays: int
    unseen: np.ndarray  # True for the rows whose writer and essay are both new

    def __bool__(self) -> bool:
        return not self.unseen.all()

    def describe(self) -> str:
        if not self:
            return "The evaluation data shares no writer and no essay with the training data."
        return (
            f"The training data also holds {self.shared_writers:,} of the {self.writers:,} "
            f"writers and {self.shared_essays:,} of the {len(self.unseen):,} essays under "
            f"evaluation, which inflates the figures. Essays by unseen writers: "
            f"{int(self.unseen.sum()):,}."
        )


def overlap(train: pd.DataFrame, dev: pd.DataFrame) -> Overlap:
    known, new = _identities(train), _identities(dev)
    shared = pd.DataFrame({kind: new[kind].isin(known[kind].dropna()) for kind in new})
    shared["id"] &= ~new["id"].isin(_reused_ids(known, new))
    groups = _join(new)
    seen = np.unique(groups[shared.any(axis=1).to_numpy()])
    return Overlap(
        writers=len(np.unique(groups)),
        shared_writers=len(seen),
        shared_essays=int(shared["text"].sum()),
        unseen=~np.isin(groups, seen),
    )


def _reused_ids(known: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """Ids that stand for one full profile in one file and for another in the other file."""

    def profile_by_id(identities: pd.DataFrame) -> dict[str, str]:
        pairs = identities[["id", "profile"]].dropna().drop_duplicates()
        return dict(pairs.drop_duplicates("id", keep=False).to_numpy())

    before = profile_by_id(known)
    return [name for name, now in profile_by_id(new).items() if before.get(name, now) != now]


def seen_hashes(train: pd.DataFrame, picked_epoch: pd.DataFrame) -> dict[str, np.ndarray]:
    """What a model folder keeps of the essays in `train`, and of those that `picked_epoch`."""
    return {
        "trained_on": np.unique(essay_hashes(train["essay"])),
        "picked_epoch": np.unique(essay_hashes(picked_epoch["essay"])),
        "profiles": np.unique(profile_hashes(train)),
    }


def seen_rows(corpus: pd.DataFrame, hashes: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each kind in a model's `seen_hashes`, which rows of `corpus` it holds."""
    essays, profiles = essay_hashes(corpus["essay"]), profile_hashes(corpus)
    return {
        "trained_on": np.isin(essays, hashes["trained_on"]),
        "picked_epoch": np.isin(essays, hashes["picked_epoch"]),
        "profiles": np.isin(profiles, hashes["profiles"]) & (profiles != 0),
    }


def unseen_by_model(
    corpus: pd.DataFrame, trained_on: np.ndarray, known_writer: np.ndarray
) -> np.ndarray:
    """The rows left after removing a model's training essays, and all by its training writers."""
    groups = writer_groups(corpus)
    seen = groups[known_writer | (trained_on & is_distinctive(corpus["essay"]))]
    return ~trained_on & ~np.isin(groups, seen)
