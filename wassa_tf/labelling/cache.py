"""Ratings already paid for: one small file each, holding no essay and no reply."""

import hashlib
import json
from pathlib import Path

from wassa_tf.files import atomic_file, cache_dir
from wassa_tf.labelling.endpoint import Endpoint
from wassa_tf.labelling.prompts import Label, Prompt, UnusableReplyError


class RatingCache:
    def __init__(self, endpoint: Endpoint, run: int) -> None:
        self._folder = cache_dir("labels")
        self._scope = [endpoint.base_url.rstrip("/"), endpoint.llm, run]

    def get(self, prompt: Prompt, essay: str) -> Label | None:
        try:
            text = self._path(prompt, essay).read_text(encoding="utf-8", errors="replace")
            return Label(prompt.parse(text), json.loads(text).get("settings", "unknown"))
        except FileNotFoundError, UnusableReplyError:
            return None

    def put(self, prompt: Prompt, essay: str, label: Label) -> None:
        entry = json.dumps({**label.ratings, "settings": label.settings})
        with atomic_file(self._path(prompt, essay)) as draft:
            draft.write_text(entry, encoding="utf-8")

    def _path(self, prompt: Prompt, essay: str) -> Path:
        # The prompt's wording is hashed too, so a reworded prompt is asked afresh.
        request = json.dumps([*self._scope, prompt.messages(essay)])
        return self._folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"
