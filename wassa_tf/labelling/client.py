"""One chat request through the official client, with its failures sorted by what to do next.

The client itself retries time-outs, lost connections, 408, 409, 429 and 5xx. It waits as long as
Retry-After says, up to two minutes (it gives up at once on more), and otherwise backs off,
for under eight seconds in four retries.
"""

import json
from http import HTTPStatus
from typing import Any

from wassa_tf.errors import InputError, WassaError
from wassa_tf.labelling.endpoint import KEY_VARIABLE, Endpoint
from wassa_tf.labelling.pacing import Pacer
from wassa_tf.labelling.prompts import Label, Prompt, UnusableReplyError
from wassa_tf.labelling.settings import Settings

try:
    import openai
except ModuleNotFoundError as error:
    raise WassaError(
        "Labelling needs the openai package. In the project's folder: pip install '.[label]'"
    ) from error

_REJECTIONS = (400, 413, 422)
# Most rate limits count requests or tokens by the minute.
_QUOTA_SECONDS = 61


class RequestFailedError(Exception):
    """No reply for this essay. `detail` holds the server's words, and stays out of files."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.detail = detail


class RejectedError(RequestFailedError):
    """The server will not take this request, for the sake of its essay or of a setting."""


class CutOffError(UnusableReplyError):
    """The model used up its tokens before it gave an answer."""


class ChatClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.pacer = Pacer(endpoint.requests_per_minute)
        self._endpoint = endpoint
        self._key = endpoint.key()
        self._settings = Settings()  # the last that got a label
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
        while True:
            try:
                body = self._post(messages, settings.arguments(prompt.schema()))
                ratings = _ratings_in(body, prompt)
            except openai.APIStatusError as error:
                rejected = error.status_code in _REJECTIONS
                if not (rejected and (changed := settings.after_rejection(error.body))):
                    # Unchained, because servers echo a wrong key in their message.
                    raise self._explain(error) from None
            except CutOffError:
                if not (changed := settings.with_more_tokens()):
                    raise
            else:
                # Only now, so that one essay's failure changes nothing for the others.
                self._settings = settings
                return Label(ratings, str(settings))
            settings = changed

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
        """OpenAI says this with a 429, as it does a rate limit, but no wait will mend it."""
        status = response.status_code
        if status == HTTPStatus.PAYMENT_REQUIRED or (
            status == HTTPStatus.TOO_MANY_REQUESTS and b"insufficient_quota" in response.read()
        ):
            raise WassaError(
                f"{self._endpoint.base_url} answered {status}: the account's credit or quota is "
                "used up. Check its billing, then run this again: labels so far are cached."
            )

    def _explain(self, error: openai.APIStatusError) -> Exception:
        status, body = error.status_code, error.body
        said = self._quote(body.get("message", body) if isinstance(body, dict) else body or "")
        found = f"{self._endpoint.base_url} answered {status}"
        if error.response.is_redirect:
            target = self._quote(error.response.headers.get("location", "another address"))
            return InputError(
                f"{found}, a redirect to {target}. Essays go only to the address that you name: "
                "if you trust that one, give it as --base-url."
            )
        if status == HTTPStatus.UNAUTHORIZED:
            sent = "the key was not accepted" if self._key else "no key was sent"
            return InputError(f"{found}: {sent}. Put this server's key in {KEY_VARIABLE}.")
        # OpenRouter's moderation answers 403 for one essay, and takes the others.
        if status in _REJECTIONS or (status == HTTPStatus.FORBIDDEN and "was flagged" in said):
            return RejectedError(f"the server answered {status}", said)
        if status == HTTPStatus.FORBIDDEN:
            return InputError(
                f"{found} ({said}). Check --llm, and that you may use {self._endpoint.llm} there."
                + ("" if self._key else f" No key was sent: one would go in {KEY_VARIABLE}.")
            )
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return InputError(
                f"{found} ({said}). Check --llm, and --base-url, which usually ends in /v1."
            )
        return RequestFailedError(f"the server answered {status}", said)

    def _quote(self, said: object) -> str:
        words = str(said).split()
        if self._key:
            # A server that masks a key still shows its start or its end.
            ends = self._key[:6], self._key[-4:]
            words = ["<key>" if any(end in word for end in ends) else word for word in words]
        return "".join(filter(str.isprintable, " ".join(words)))[:300]

    def _share_rate_limit(self, retry: openai.RetryEvent) -> None:
        if retry.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            is_last = retry.next_attempt == retry.max_attempts
            self.pacer.pause(max(retry.planned_delay, _QUOTA_SECONDS if is_last else 0))


def _ratings_in(body: bytes, prompt: Prompt) -> dict[str, float]:
    # The client does not validate a response, so its objects promise nothing about these fields.
    try:
        choice = json.loads(body)["choices"][0]
        text, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        if isinstance(text, list):  # Mistral's reasoning models give parts: thinking, then text
            text = "".join(part["text"] for part in text if part["type"] == "text")
    except (ValueError, LookupError, TypeError, AttributeError):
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
