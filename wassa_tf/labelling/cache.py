"""Ratings already paid for: one small file each, holding numbers only."""

import hashlib
import json
from pathlib import Path

from wassa_tf.files import atomic_file, cache_dir
from wassa_tf.labelling.endpoint import Endpoint
from wassa_tf.labelling.prompts import Prompt, UnusableReplyError


class RatingCache:
    def __init__(self, endpoint: Endpoint, run: int) -> None:
        self._folder = cache_dir("labels")
        self._scope = [endpoint.base_url.rstrip("/"), endpoint.llm, run]

    def get(self, prompt: Prompt, essay: str) -> dict[str, float] | None:
        try:
            return prompt.parse(self._path(prompt, essay).read_text(errors="replace"))
        except (FileNotFoundError, UnusableReplyError):
            return None

    def put(self, prompt: Prompt, essay: str, ratings: dict[str, float]) -> None:
        with atomic_file(self._path(prompt, essay)) as draft:
            draft.write_text(json.dumps(ratings))

    def _path(self, prompt: Prompt, essay: str) -> Path:
        # The prompt's wording is hashed too, so a reworded prompt is asked afresh.
        request = json.dumps([*self._scope, prompt.messages(essay)])
        return self._folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"
