"""The settings that go with a request, and which to give up when a server refuses them."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

# Room for a little reasoning, and an end to a model that repeats itself.
_FIRST_TOKEN_LIMIT = 2048
_HIGHEST_TOKEN_LIMIT = 16384

# What to try in place of each, where None is to leave it out.
_NEXT_FORMAT = {"json_schema": "json_object", "json_object": None}
_NEXT_LIMIT_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": None}


@dataclass(frozen=True)
class Settings:
    """The defaults are the strictest, and give the most repeatable labels. None is not sent."""

    temperature: float | None = 0
    top_p: float | None = 0.01
    # The older name goes first. A server that has dropped it says so, but one that never learnt
    # the newer name may ignore it in silence.
    limit_name: str | None = "max_tokens"
    token_limit: int = _FIRST_TOKEN_LIMIT
    response_format: str | None = "json_schema"

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self._sent().items()) or "none"

    def arguments(self, schema: dict[str, Any]) -> dict[str, Any]:
        """The fields of a request whose reply should follow `schema`."""
        arguments = self._sent()
        if self.response_format:
            arguments["response_format"] = {"type": self.response_format}
        if self.response_format == "json_schema":
            strict = {"name": "ratings", "strict": True, "schema": schema}
            arguments["response_format"]["json_schema"] = strict
        return arguments

    def _sent(self) -> dict[str, Any]:
        fields = {
            "temperature": self.temperature,
            "top_p": self.top_p,
            self.limit_name: self.token_limit,
            "response_format": self.response_format,
        }
        return {name: value for name, value in fields.items() if name and value is not None}

    def without_named(self, body: object) -> Self | None:
        """These without one setting that an error's `body` names, or None if it names none."""
        said = json.dumps(_without_echo(body)).lower()
        if self.response_format and ("response_format" in said or self.response_format in said):
            return self.with_looser_format()
        # Of the two, top_p goes first: temperature 0 makes a reply repeatable by itself.
        if self.top_p is not None and "top_p" in said:
            return replace(self, top_p=None)
        if self.temperature is not None and "temperature" in said:
            return replace(self, temperature=None)
        if self.limit_name and self.limit_name in said:
            return replace(self, limit_name=_NEXT_LIMIT_NAME[self.limit_name])
        if self.limit_name and "token" in said and str(self.token_limit) in said:
            return replace(self, limit_name=None)
        return None

    def with_looser_format(self) -> Self | None:
        """These with the next looser format of reply, or None if they ask for none."""
        if self.response_format:
            return replace(self, response_format=_NEXT_FORMAT[self.response_format])
        return None

    def with_more_tokens(self) -> Self | None:
        """These with room for long reasoning, or None if they have all the room that we give."""
        if self.limit_name and self.token_limit < _HIGHEST_TOKEN_LIMIT:
            return replace(self, token_limit=_HIGHEST_TOKEN_LIMIT)
        return None


def _without_echo(body: object) -> object:
    """An error may quote the request or the reply, where any setting's name could stand."""
    if isinstance(body, list):
        return [_without_echo(item) for item in body]
    if isinstance(body, dict):
        echoes = ("input", "failed_generation")
        return {key: _without_echo(value) for key, value in body.items() if key not in echoes}
    return body
