"""Scoring through a running TF Serving server's REST API. TensorFlow is not imported."""

import base64
import json
import logging
import os
import re
import time
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import requests

from wassa_tf.errors import InputError, WassaError
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.scoring.engine import Outputs, all_of, no_context
from wassa_tf.serving.signatures import (
    CONTEXT_INPUTS,
    DESCRIBE,
    DESCRIPTION_FORMAT,
    MODEL_NAME,
    TEXT_ONLY,
    WITH_CONTEXT,
    WITH_WRITER,
    writer_inputs,
)
from wassa_tf.tasks import task_from_json

logger = logging.getLogger(__name__)

SERVER_TIMEOUT_SECONDS = 30  # TF Serving's default --rest_api_timeout_in_ms, which deploy/ keeps
# To connect, and to answer: just long enough for the server's own word that it ran out of time.
TIMEOUT_SECONDS = (5.0, SERVER_TIMEOUT_SECONDS + 5.0)
RETRY_SECONDS = (0.5, 1.0, 2.0, 4.0)
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class Server:
    """An export on a running server, which scores as a local `Predictor` does.

    Args:
        url: The server, or one of its models: http://host:8501[/v1/models/NAME[/versions/N]].
    """

    most_at_once = (32, 20_000)  # essays and characters: done well inside the server's time-out

    def __init__(self, url: str) -> None:
        self.url = _model_url(url)
        self.session = requests.Session()
        # Essays go to the address that was given, and never to a proxy from the environment.
        self.session.trust_env = False
        self.session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        try:
            if not re.search(r"/(versions|labels)/[^/]+$", self.url):
                # One version scores the whole file, even if a newer one is published meanwhile.
                states = self._request("GET", self.url)["model_version_status"]
                newest = max(int(it["version"]) for it in states if it["state"] == "AVAILABLE")
                self.url += f"/versions/{newest}"
            about = json.loads(self._predict(DESCRIBE, {"essay": [""]})[0])
            self._check_format(about.get("format_version", 1))
            self.tasks = {task["name"]: task_from_json(task) for task in about["tasks"]}
            self.identities: dict[str, str] = {name: about["models"][name] for name in self.tasks}
            self.identity = " + ".join(dict.fromkeys(self.identities.values()))
            self.precision: str = about["precision"]
            self.writer_sets: list[list[str]] = about["writer_sets"]
            self.writer_columns = all_of(self.writer_sets)
            self.reads_context = bool(about["context_turns"])
            self.fingerprint = json.dumps(about)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{self._shown} has no version of a wassa_tf export ready.") from error
        logger.info("Scoring with %s, served at %s.", self.identity, self._shown)

    def describe(self) -> list[str]:
        """Which model each task got."""
        return [f"{task}: {identity}" for task, identity in self.identities.items()]

    def run(self, essays: list[str], writer: np.ndarray, context: np.ndarray) -> Outputs:
        """The outputs for `essays`, given `writer` and `context` as `Engine.run` takes them."""
        if not essays:  # the server refuses an empty request, and the columns are still needed
            blank = self.run([""], np.full((1, len(WRITER_COLUMNS)), np.nan), no_context(1))
            return {name: values[:0] for name, values in blank.items()}
        inputs: dict[str, list[Any]] = {"essay": essays}
        signature = TEXT_ONLY
        if self.writer_columns:
            signature = WITH_WRITER
            for name in writer_inputs(self.writer_columns):
                inputs[name] = writer[:, WRITER_COLUMNS.index(name)].tolist()
        if self.reads_context:
            signature = WITH_CONTEXT
            inputs |= zip(CONTEXT_INPUTS, context.T.tolist(), strict=True)
        reply = self._predict(signature, inputs)
        if not isinstance(reply, dict) or {len(it) for it in reply.values()} != {len(essays)}:
            raise WassaError(f"{self._shown} did not answer with one result for each essay.")
        return {name: np.array(values) for name, values in reply.items()}

    def _check_format(self, found: int) -> None:
        if found < DESCRIPTION_FORMAT:
            raise InputError(
                f"{self._shown} serves an export by wassa_tf 0.2.0 or earlier, which does not "
                "describe its tasks. Export the model again with `wassa export`."
            )
        if found > DESCRIPTION_FORMAT:
            raise InputError(
                f"{self._shown} serves an export by a later wassa_tf. Upgrade it here."
            )

    @property
    def _shown(self) -> str:
        return re.sub(r"//[^/]*@", "//", self.url)  # without a password

    def _predict(self, signature: str, inputs: dict[str, list[Any]]) -> Any:
        # json.dumps writes NaN, which the server reads. It refuses null.
        body = json.dumps({"signature_name": signature, "inputs": inputs}, ensure_ascii=False)
        return self._request("POST", f"{self.url}:predict", body.encode()).get("outputs")

    def _request(self, method: str, url: str, body: bytes | None = None) -> Any:
        # urllib3's own retries end once the headers are in, and so miss a reply that is cut off.
        for wait in (0.0, *RETRY_SECONDS):
            time.sleep(wait)
            try:
                response = self.session.request(
                    method,
                    url,
                    data=body,
                    headers={"Content-Type": "application/json"},
                    timeout=TIMEOUT_SECONDS,
                    allow_redirects=False,
                )
                if response.status_code == 200:
                    return response.json(object_hook=_without_base64)
            except requests.RequestException as error:
                failure = type(error).__name__
                continue
            failure = f"status {response.status_code}: {' '.join(response.text.split())[:300]}"
            if response.status_code not in _WORTH_RETRYING:
                raise InputError(f"{self._shown} refused the request, with {failure}")
        raise WassaError(
            f"No answer from {self._shown} in {len(RETRY_SECONDS) + 1} tries ({failure}). "
            "Once the server is up, the same command carries on where it stopped."
        )


def _without_base64(value: dict[str, Any]) -> Any:
    """The server wraps each text of an output whose name ends in _bytes, as a task's may."""
    return base64.b64decode(value["b64"]).decode() if list(value) == ["b64"] else value


def _model_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("--server needs an address such as http://localhost:8501.")
    url = url.removesuffix(":predict").rstrip("/")
    return url if "/v1/models/" in url else f"{url}/v1/models/{MODEL_NAME}"
