"""Getting an encoder's files from the Hugging Face hub, or from its cache on this machine."""

import contextlib
import logging
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import errors

from wassa_tf.encoder.families import CONFIG, check_config, needed_files
from wassa_tf.errors import InputError, NotDownloaded

logger = logging.getLogger(__name__)


def hub_folder(name: str, revision: str | None, copy_name: str) -> Path:
    """The folder that holds the encoder's files. Its name is their commit.

    `copy_name` is what a copy under WASSA_ENCODERS would be called, for the error message.
    """
    try:
        return _cached(name, revision) or _download(name, revision)
    except InputError:
        raise
    except errors.GatedRepoError as error:
        raise InputError(
            f"The encoder {name} is gated. Accept its terms on the hub, then run: hf auth login"
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"There is no such model as {name}, in a folder here or on the Hugging Face hub. Check "
            "the spelling. If it is private, run: hf auth login"
        ) from error
    except Exception as error:  # the hub's client raises its own, the network's and the disk's
        raise NotDownloaded(
            f"The encoder {name} is not on this machine, and could not be downloaded from the "
            f"Hugging Face hub ({type(error).__name__}). Connect to the network once, or put its "
            f"{CONFIG}, tokenizer files and safetensors weights in DIR/{copy_name}/ and set "
            "WASSA_ENCODERS=DIR."
        ) from error


def _cached(name: str, revision: str | None) -> Path | None:
    config = hub.try_to_load_from_cache(name, CONFIG, revision=revision)
    if isinstance(config, str):
        folder = Path(config).parent
        with contextlib.suppress(InputError):  # the cache may hold only some of the files
            needed_files(name, folder, lambda file: (folder / file).is_file())
            return folder
    return None


def _download(name: str, revision: str | None) -> Path:
    # Listed, not tried one by one: a mirror's "no such file" looks like a network failure.
    listing = hub.model_info(name, revision=revision)
    files = {file.rfilename for file in listing.siblings or []}

    def fetch(file: str) -> Path:
        return Path(hub.hf_hub_download(name, file, revision=revision))

    if CONFIG not in files:
        raise InputError(f"{name} on the hub has no {CONFIG}. Name a model saved by transformers.")
    folder = fetch(CONFIG).parent
    check_config(name, folder)
    logger.info("Downloading the encoder %s. This happens once.", name)
    needed_files(name, folder, lambda file: file in files and fetch(file).is_file())
    return folder
