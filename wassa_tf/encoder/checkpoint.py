"""Finding an encoder's files: in a model, in a folder, or on the hub at a recorded revision."""

import functools
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors

from wassa_tf.encoder import families
from wassa_tf.encoder.tuning import CONFIG, STEPS, Tuning, stored_json
from wassa_tf.errors import InputError
from wassa_tf.files import sha256_of

ROBERTA_BASE = "FacebookAI/roberta-base"
ROBERTA_LARGE = "FacebookAI/roberta-large"
DISTILROBERTA = "distilbert/distilroberta-base"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
REVISIONS = {
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    DISTILROBERTA: "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    ROBERTA_BASE: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    ROBERTA_LARGE: "722cf37b1afa9454edce342e7895e588b6ff1d59",
}
_HASH_LENGTH = 64  # of a folder's SHA-256. A hub commit has 40 digits.


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's files. `revision` is a hub commit, or the hash of a local folder."""

    name: str
    revision: str
    folder: Path
    tuning: Tuning | None = None  # changes to the weights in `folder`

    def identity(self, depth: int | None = None) -> str:
        """What decides the weights of the lowest `depth` layers, or of all of them."""
        if self.tuning is None or (depth is not None and depth <= self.tuning.first_layer):
            return self.revision
        return f"{self.revision}+{self.tuning.sha256}"

    @functools.cached_property
    def config(self) -> dict[str, Any]:
        return families.read_config(self.folder)

    @functools.cached_property
    def files(self) -> tuple[str, ...]:
        """The names of the files in `folder` that a copy of it needs."""
        return _files_in(self.name, self.folder)

    @property
    def activation(self) -> str:
        return self.config["hidden_act"]

    @property
    def depth(self) -> int:
        return self.config["num_hidden_layers"]

    @property
    def width(self) -> int:
        return self.config["hidden_size"]

    @property
    def first_position(self) -> int:
        """The first token's row in the table of positions. RoBERTa's follow the padding's id."""
        return 0 if self.config["model_type"] == "bert" else self.config.get("pad_token_id", 1) + 1

    @property
    def max_tokens(self) -> int:
        return self.config["max_position_embeddings"] - self.first_position

    def layer(self, number: int) -> int:
        """The nearest layer that it has. 0 is the embeddings, and -1 the last layer."""
        return min(number, self.depth) if number >= 0 else max(self.depth + 1 + number, 0)

    @property
    def names(self) -> list[str]:
        """Of all its weights."""
        return list(self._stored_as)

    def tensor(self, name: str, rows: slice = slice(None)) -> Any:
        """A weight, or some rows of it, as a NumPy array. `name` is as in a bare `BertModel`."""
        with self._opened(name) as stored:
            weight = stored[rows]
        return weight if self.tuning is None else self.tuning.applied(name, weight)

    def shape(self, name: str) -> tuple[int, ...]:
        with self._opened(name) as stored:
            return tuple(stored.get_shape())

    @contextmanager
    def _opened(self, name: str) -> Iterator[Any]:
        import ml_dtypes  # noqa: F401 (it gives NumPy the bfloat16 that some files hold)

        if name not in self._stored_as:
            raise families.damaged(self.folder, f"it has no weight {name}")
        file_name, stored_name = self._stored_as[name]
        # Opened each time, so that the pages already read do not stay mapped.
        with safetensors.safe_open(self.folder / file_name, "numpy") as file:
            yield file.get_slice(stored_name)

    @functools.cached_property
    def _stored_as(self) -> dict[str, tuple[str, str]]:
        """Each weight's file, and its name there."""
        places = {}
        for file_name in (name for name in self.files if name.endswith(".safetensors")):
            with safetensors.safe_open(self.folder / file_name, "numpy") as file:
                for stored in file.keys():  # noqa: SIM118 (it is no dict)
                    # A model with a head has a prefix, and the first BERTs say gamma and beta.
                    name = stored.removeprefix("roberta.").removeprefix("bert.")
                    name = name.replace("Norm.gamma", "Norm.weight").replace(
                        "Norm.beta", "Norm.bias"
                    )
                    places[name] = file_name, stored
        return places


@dataclass(frozen=True)
class StoredCheckpoint(Checkpoint):
    """An encoder that is wholly in its `tuning`. `folder` is that one file.

    `name` and `revision` only say what it was tuned from.
    """

    tuning: Tuning = field()

    @functools.cached_property
    def config(self) -> dict[str, Any]:
        return stored_json(self.folder, CONFIG)

    @functools.cached_property
    def files(self) -> tuple[str, ...]:
        return ()  # it travels with its model's files

    def tensor(self, name: str, rows: slice = slice(None)) -> Any:
        weight = super().tensor(name, rows)
        if weight.dtype != "int8":
            return weight
        return weight * super().tensor(name + STEPS, rows)  # the same bytes on any machine

    @functools.cached_property
    def _stored_as(self) -> dict[str, tuple[str, str]]:
        return {name: (".", name) for name in self.tuning.names}


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """An encoder's files, which are downloaded if they have to be.

    Args:
        name: A folder, or a name on the hub. A copy under WASSA_ENCODERS stands in for either.
        revision: The hub commit or the folder's hash that a model recorded.
    """
    is_local = Path(name).is_absolute() or (revision is None and Path(name).is_dir())
    if is_local or len(revision or "") == _HASH_LENGTH:
        checkpoint = _local(name, revision)
    else:
        checkpoint = _published(name, revision or REVISIONS.get(name))
    _check(checkpoint)
    return checkpoint


def _copies(*names: str | None) -> list[Path]:
    root = os.environ.get("WASSA_ENCODERS")
    return [Path(root, name) for name in names if root and name and Path(root, name).is_dir()]


def _published(name: str, revision: str | None) -> Checkpoint:
    """A hub's encoder. A commit cannot be checked offline, so a copy goes by its name alone."""
    # Anyone may publish a "roberta-base". The bare name is the one that our own models use.
    is_ours = name in REVISIONS and revision == REVISIONS[name]
    copy_name = Path(name).name if is_ours else name
    if copies := _copies(revision, name, copy_name):
        return Checkpoint(name, revision or _hash(copies[0]), copies[0])
    from wassa_tf.encoder.hub import hub_folder  # slow to import

    folder = hub_folder(name, revision, copy_name)
    return Checkpoint(name, folder.name, folder)


def _local(name: str, revision: str | None) -> Checkpoint:
    """A folder, or if it has moved or changed, a copy that has the recorded hash."""
    folder = Path(name).resolve()
    if revision is None:
        if not folder.is_dir():
            raise InputError(f"There is no such model as {name}: it is not a folder.")
        return Checkpoint(str(folder), _hash(folder), folder)
    refusal = None
    for candidate in filter(Path.is_dir, (folder, *_copies(revision, name, folder.name))):
        try:
            if _hash(candidate) == revision:
                return Checkpoint(name, revision, candidate)
        except InputError as error:
            refusal = error
    raise refusal or InputError(
        f"The encoder in {name} has {'changed' if folder.is_dir() else 'gone'} since the model was "
        f"trained. Put its files as they were in DIR/{folder.name}/, and set WASSA_ENCODERS=DIR."
    )


def _files_in(name: str, folder: Path) -> tuple[str, ...]:
    return families.needed_files(name, folder, lambda file: (folder / file).is_file())


def _hash(folder: Path) -> str:
    paths = tuple(folder / name for name in _files_in(str(folder), folder))
    return _hash_of(paths, tuple(path.stat().st_mtime_ns for path in paths))


@functools.cache
def _hash_of(paths: tuple[Path, ...], _modified: tuple[int, ...]) -> str:
    return hashlib.sha256("".join(map(sha256_of, paths)).encode()).hexdigest()


def _check(checkpoint: Checkpoint) -> None:
    checkpoint.files  # noqa: B018 (it refuses an encoder that we cannot run)
    try:
        checkpoint.shape(f"encoder.layer.{checkpoint.depth - 1}.output.dense.bias")
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise families.damaged(checkpoint.folder, error) from error
