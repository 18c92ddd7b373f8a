"""One chat request through the official client, with its failures sorted by what to do next.

The client itself retries time-outs, lost connections, 408, 409, 429 and 5xx. It waits as long as
Retry-After says, up to two minutes (it gives up at once on more), and otherwise backs off,
for under eight seconds in four retries.
"""

import json
from dataclasses import replace
from functools import reduce
from http import HTTPStatus
from operator import getitem
from typing import Any

from wassa_tf.errors import InputError, WassaError
from wassa_tf.labelling.constructs import Rating
from wassa_tf.labelling.endpoint import KEY_VARIABLE, Endpoint
from wassa_tf.labelling.pacing import Pacer
from wassa_tf.labelling.prompts import Label, Prompt, UnusableReplyError
from wassa_tf.labelling.settings import Settings
from wassa_tf.tables.cells import number_in, text_of

try:
    import openai
except ModuleNotFoundError as error:
    raise WassaError(
        "Labelling needs the openai package. In the project's folder: pip install '.[label]'"
    ) from error

_BAD_REQUEST = (400, 422)  # which other settings may mend
_ESSAYS_TO_CONFIRM_A_GUESS = 3
# Most rate limits count requests or tokens by the minute.
_QUOTA_SECONDS = 61


class RequestFailedError(Exception):
    """No reply for this essay. `detail` holds the server's words, and stays out of files."""

    def __init__(self, reason: str, detail: str = "", status: int | None = None) -> None:
        super().__init__(reason)
        self.detail, self.status = detail, status


class CutOffError(UnusableReplyError):
    """The model used up its tokens before it gave an answer."""


class ChatClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.pacer = Pacer(endpoint.requests_per_minute)
        self._endpoint = endpoint
        self._key = endpoint.key()
        self._settings = Settings()  # what each essay is first asked with
        self._settings_work = False
        self._guesses = 0
        self._replies = 0
        transport = openai.DefaultHttpxClient(
            # A redirect would carry the essay to an address that the user did not name.
            follow_redirects=False,
            # So would HTTP_PROXY. A proxy for https sees only an encrypted tunnel.
            trust_env=endpoint.is_encrypted,
            # As hooks, these see the client's own retries too.
            event_hooks={
                "request": [lambda _: self.pacer.wait_turn()],
                "response": [self._stop_without_credit],
            },
        )
        with endpoint.own_environment():
            self._client = openai.OpenAI(
                base_url=endpoint.base_url,
                api_key=self._key or "unused",
                timeout=openai.Timeout(endpoint.timeout, connect=min(endpoint.timeout, 10)),
                max_retries=endpoint.retries,
                on_retry=self._share_rate_limit,
                http_client=transport,
            )

    def close(self) -> None:
        self._client.close()

    def ask(self, prompt: Prompt, essay: str, *, remind: bool = False) -> Label:
        """The essay's ratings, under the strictest settings that the server accepts."""
        messages, settings = prompt.messages(essay, remind=remind), self._settings
        guessed = False
        while True:
            try:
                body = self._post(messages, settings.arguments(prompt.schema()))
                # A gateway that has already sent the status 200 reports a failure in the body.
                if said := _field(body, "error"):
                    raise RequestFailedError("the server gave an error", self._quote(said))
                ratings = _ratings_in(body, prompt)
            except openai.APIStatusError as error:
                changed = None
                if error.status_code in _BAD_REQUEST:
                    changed = settings.without_named(error.body)
                    if changed is None:  # servers have many ways to say that they lack a format
                        changed, guessed = settings.with_looser_format(), True
                if changed is None:
                    # Unchained, because servers echo a wrong key in their message.
                    raise self._explain(error) from None
            except CutOffError:
                if not (changed := settings.with_more_tokens()):
                    raise
            else:
                self._learn(settings, guessed)
                used = number_in(text_of(_field(body, "usage", "completion_tokens")))
                if used > settings.token_limit:  # so the server ignored the limit
                    settings = replace(settings, limit_name=None)
                return Label(ratings, str(settings))
            settings = changed

    def _learn(self, settings: Settings, guessed: bool) -> None:
        """Settle on `settings`, which got a label, unless one essay alone may have needed them."""
        self._guesses += guessed
        if not self._settings_work and (not guessed or self._guesses >= _ESSAYS_TO_CONFIRM_A_GUESS):
            self._settings, self._settings_work = settings, True
        if settings.token_limit > self._settings.token_limit:
            self._settings = replace(self._settings, token_limit=settings.token_limit)

    def _post(self, messages: Any, arguments: dict[str, Any]) -> bytes:
        while True:
            replies_before = self._replies
            try:
                response = self._client.chat.completions.with_raw_response.create(
                    model=self._endpoint.llm,
                    messages=messages,
                    extra_headers=None if self._key else {"Authorization": openai.omit},
                    **arguments,
                )
            except openai.RateLimitError:
                # If others got through meanwhile, they took this request's share of the quota.
                if self._replies == replies_before or not self._endpoint.retries:
                    raise
            except openai.APITimeoutError:
                reason = f"no reply in {self._endpoint.timeout:g} seconds"
                raise RequestFailedError(reason) from None
            except openai.APIConnectionError as error:
                raise WassaError(
                    f"Could not reach {self._endpoint.base_url}: {self._quote(error.__cause__)}. "
                    "Check the address and the server, then run this again: labels so far are "
                    "cached."
                ) from None
            else:
                self._replies += 1
                return response.content

    def _stop_without_credit(self, response: Any) -> None:
        """The protocol's code for an empty account comes with a 429, which we would wait out."""
        status = response.status_code
        if status == HTTPStatus.PAYMENT_REQUIRED or (
            status == HTTPStatus.TOO_MANY_REQUESTS and b"insufficient_quota" in response.read()
        ):
            said = self._quote(response.read().decode(errors="replace"))
            raise WassaError(
                f"{self._endpoint.base_url} answered {status} ({said}). Check the account's "
                "billing, then run this again: labels so far are cached."
            )

    def _explain(self, error: openai.APIStatusError) -> Exception:
        status, said = error.status_code, self._quote(error.body or "")
        found = f"{self._endpoint.base_url} answered {status}"
        if error.response.is_redirect:
            target = self._quote(error.response.headers.get("location", "another address"))
            return InputError(
                f"{found}, a redirect to {target}. Essays go only to the address that you name: "
                "if you trust that one, give it as --base-url."
            )
        # Once the server has replied, the address and the key are known to be right.
        if not self._replies and status == HTTPStatus.UNAUTHORIZED:
            sent = "The key was not accepted" if self._key else "No key was sent"
            return InputError(f"{found} ({said}). {sent}: put this server's key in {KEY_VARIABLE}.")
        if not self._replies and status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return InputError(
                f"{found} ({said}). Check --llm, and --base-url, which usually ends in /v1."
            )
        return RequestFailedError(f"the server answered {status}", said, status)

    def _quote(self, said: object) -> str:
        """A server's words, short, printable and without the key."""
        words = str(said.get("message", said) if isinstance(said, dict) else said).split()
        if self._key:
            # A server that masks a key still shows its start or its end.
            ends = self._key[:6], self._key[-4:]
            words = ["<key>" if any(end in word for end in ends) else word for word in words]
        return "".join(filter(str.isprintable, " ".join(words)))[:300]

    def _share_rate_limit(self, retry: openai.RetryEvent) -> None:
        if retry.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            is_last = retry.next_attempt == retry.max_attempts
            self.pacer.pause(max(retry.planned_delay, _QUOTA_SECONDS if is_last else 0))


def _field(body: bytes, *path: str) -> object:
    """What a response holds under the nested keys `path`, or None."""
    try:
        return reduce(getitem, path, json.loads(body))
    except ValueError, LookupError, TypeError:
        return None


def _ratings_in(body: bytes, prompt: Prompt) -> dict[str, Rating]:
    # The client does not validate a response, so its objects promise nothing about these fields.
    try:
        choice = json.loads(body)["choices"][0]
        text, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        if isinstance(text, list):  # Mistral's reasoning models give parts: thinking, then text
            text = "".join(part["text"] for part in text if part["type"] == "text")
    except ValueError, LookupError, TypeError, AttributeError:
        raise UnusableReplyError("the response was not a chat completion") from None
    if refusal or choice.get("finish_reason") == "content_filter":
        raise UnusableReplyError("the model refused")
    try:
        if not isinstance(text, str) or not text.strip():
            raise UnusableReplyError("the reply was empty")
        return prompt.parse(text)
    except UnusableReplyError:
        if choice.get("finish_reason") == "length":
            raise CutOffError("the model ran out of tokens before it answered") from None
        raise
