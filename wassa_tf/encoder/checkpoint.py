"""Finding an encoder's files: in a local folder, or on the hub at a recorded revision."""

import contextlib
import functools
import hashlib
import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors

from wassa_tf.errors import InputError
from wassa_tf.files import sha256_of

logger = logging.getLogger(__name__)

ROBERTA_BASE = "FacebookAI/roberta-base"
ROBERTA_LARGE = "FacebookAI/roberta-large"
DISTILROBERTA = "distilbert/distilroberta-base"
REVISIONS = {
    DISTILROBERTA: "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    ROBERTA_BASE: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    ROBERTA_LARGE: "722cf37b1afa9454edce342e7895e588b6ff1d59",
}
FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
# The values of `hidden_act` that `layers.py` computes.
ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu", "silu", "swish")
_HASH_LENGTH = 64  # of a folder's SHA-256. A hub commit has 40 digits.


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's files. `revision` is a hub commit, or the hash of a local folder."""

    name: str
    revision: str
    folder: Path

    @functools.cached_property
    def config(self) -> dict[str, Any]:
        return json.loads((self.folder / "config.json").read_bytes())

    @property
    def files(self) -> tuple[str, ...]:
        """The names of the files in `folder` that a copy of it needs."""
        return FILES

    @property
    def activation(self) -> str:
        return self.config.get("hidden_act", "gelu")

    @property
    def depth(self) -> int:
        return self.config["num_hidden_layers"]

    @property
    def width(self) -> int:
        return self.config["hidden_size"]

    @property
    def max_tokens(self) -> int:
        return self.config["max_position_embeddings"] - self.config["pad_token_id"] - 1

    def layer(self, number: int) -> int:
        """The nearest layer that it has. 0 is the embeddings, and -1 the last layer."""
        return min(number, self.depth) if number >= 0 else max(self.depth + 1 + number, 0)

    def tensor(self, name: str) -> Any:
        # Opened each time, so that the pages already read do not stay mapped.
        with safetensors.safe_open(self.folder / "model.safetensors", "numpy") as file:
            prefixed = f"roberta.{name}"
            return file.get_tensor(prefixed if prefixed in file.keys() else name)  # noqa: SIM118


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
        revision = revision or REVISIONS.get(name)
        checkpoint = _copy_from_hub(name, revision) or _from_hub(name, revision)
    _check(checkpoint)
    return checkpoint


def _copies(*names: str | None) -> list[Path]:
    root = os.environ.get("WASSA_ENCODERS")
    return [Path(root, name) for name in names if root and name and Path(root, name).is_dir()]


def _copy_from_hub(name: str, revision: str | None) -> Checkpoint | None:
    """A commit's hash cannot be checked offline, so the copy's name must leave no doubt."""
    # Anyone may publish a "roberta-base". The bare name is the one that our own models use.
    bare = Path(name).name if name in REVISIONS and revision == REVISIONS[name] else None
    for folder in _copies(revision, name, bare):
        return Checkpoint(name, revision or _hash(folder), folder)
    return None


def _local(name: str, revision: str | None) -> Checkpoint:
    """A folder, or if it has moved or changed, a copy that has the recorded hash."""
    folder = Path(name).resolve()
    if revision is None:
        return Checkpoint(str(folder), _hash(folder), folder)
    for candidate in (folder, *_copies(revision, name, folder.name)):
        with contextlib.suppress(InputError):
            if _hash(candidate) == revision:
                return Checkpoint(name, revision, candidate)
    raise InputError(
        f"The encoder in {name} has {'changed' if folder.is_dir() else 'gone'} since the model was "
        f"trained. Put its files as they were in DIR/{folder.name}/, and set WASSA_ENCODERS=DIR."
    )


def _hash(folder: Path) -> str:
    if absent := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(f"The encoder folder {folder} lacks {', '.join(absent)}.")
    return _hash_of(folder, tuple((folder / name).stat().st_mtime_ns for name in FILES))


@functools.cache
def _hash_of(folder: Path, _modified: tuple[int, ...]) -> str:
    return hashlib.sha256("".join(sha256_of(folder / name) for name in FILES).encode()).hexdigest()


def _from_hub(name: str, revision: str | None) -> Checkpoint:
    import huggingface_hub as hub

    try:
        paths = [hub.try_to_load_from_cache(name, file, revision=revision) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            logger.info("Downloading the encoder %s. This happens once.", name)
            paths = [hub.hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # the hub's client raises its own, the network's and the disk's
        raise InputError(
            f"The encoder {name} is not on this machine, and could not be downloaded from the "
            f"Hugging Face hub ({type(error).__name__}). Connect to the network once, or put its "
            f"{', '.join(FILES)} in DIR/{Path(name).name if name in REVISIONS else name}/ and set "
            "WASSA_ENCODERS=DIR."
        ) from error
    folder = Path(str(paths[0])).parent
    return Checkpoint(name, folder.name, folder)


def _check(checkpoint: Checkpoint) -> None:
    try:
        kind = checkpoint.config["model_type"]
        checkpoint.tensor(f"encoder.layer.{checkpoint.depth - 1}.output.dense.bias")
        for name in FILES:
            (checkpoint.folder / name).stat()
    except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
        raise InputError(
            f"The encoder in {checkpoint.folder} is damaged ({error}). Delete it and get it again."
        ) from error
    if kind != "roberta":
        raise InputError(f"{checkpoint.name} is a {kind} model. The encoder must be a RoBERTa.")
    if checkpoint.activation not in ACTIVATIONS:
        raise InputError(
            f"{checkpoint.name} has the activation {checkpoint.activation}, which is not "
            f"supported. Choose an encoder whose hidden_act is one of {', '.join(ACTIVATIONS)}."
        )
