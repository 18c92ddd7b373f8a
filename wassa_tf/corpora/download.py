"""The open corpus, downloaded once and checked against its hash."""

import hashlib
import logging
import os
from pathlib import Path

from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file, cache_dir, sha256_of

log = logging.getLogger(__name__)

URL = (
    "https://raw.githubusercontent.com/wwbp/empathic_reactions/"
    "3ddbf6b35c789f99c930a349f3fc26b4b2d9ae2e/data/responses/data/messages.csv"
)
SHA256 = "380d2670254565629f81616df57cc0729de96ac87c056d05e39c370624ae8f64"
MAX_BYTES = 10_000_000
_ADVICE = (
    "Give your own labelled file with --data, or try training on the example data: "
    "--data examples/train.csv --out my-model"
)


def open_corpus() -> Path:
    """The path of Buechel et al.'s essays in the cache."""
    path = cache_dir("corpora") / "messages.csv"
    if path.is_file() and sha256_of(path) == SHA256:
        return path
    url = os.environ.get("WASSA_CORPUS_URL") or URL
    log.info("Downloading the open corpus (1 MB) from %s", url)
    content = _fetch(url)
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise InputError(f"The file at {url} is not the open corpus: its hash differs. {_ADVICE}")
    with atomic_file(path) as draft:
        draft.write_bytes(content)
    return path


def _fetch(url: str) -> bytes:
    import requests

    content = b""
    try:
        with requests.get(url, stream=True, timeout=(10, 30)) as response:
            response.raise_for_status()
            for block in response.iter_content(1 << 20):
                content += block
                if len(content) > MAX_BYTES:
                    break
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else error.response.status_code
        raise InputError(
            f"There is no training data, and the open corpus could not be downloaded from {url} "
            f"({reason}). {_ADVICE}"
        ) from error
    return content
