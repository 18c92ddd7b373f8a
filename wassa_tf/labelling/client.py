"""One chat request through the official client, with its failures sorted by what to do next.

The client itself retries time-outs, lost connections, 408, 409, 429 and 5xx. It waits as long as
Retry-After says, up to two minutes (it gives up at once on more), and otherwise backs off.
"""

import json
from http import HTTPStatus
from typing import Any

from wassa_tf.errors import InputError, WassaError
from wassa_tf.labelling.endpoint import KEY_VARIABLE, Endpoint
from wassa_tf.labelling.pacing import Pacer
from wassa_tf.labelling.prompts import UnusableReplyError

try:
    import openai
except ModuleNotFoundError as error:
    raise WassaError(
        "Labelling needs the openai package. In the project's folder: pip install '.[label]'"
    ) from error

# Room for a model that reasons first, and an end to one that repeats itself.
_MAX_REPLY_TOKENS = 2048
_REJECTIONS = (400, 413, 422)


class RequestFailedError(Exception):
    """No reply for this essay. `detail` holds the server's words, and stays out of files."""

    def __init__(self, reason: str, detail: str = "", *, rejected: bool = False) -> None:
        super().__init__(reason)
        self.detail = detail
        self.rejected = rejected


class ChatClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.pacer = Pacer(endpoint.requests_per_minute)
        self._endpoint = endpoint
        self._key = endpoint.key()
        self._first_format = 0
        transport = openai.DefaultHttpxClient(
            # A redirect would carry the essay to an address that the user did not name.
            follow_redirects=False,
            # So would HTTP_PROXY. A proxy for https sees only an encrypted tunnel.
            trust_env=endpoint.is_encrypted,
            # As a hook, this paces the client's own retries too.
            event_hooks={"request": [lambda _: self.pacer.wait_turn()]},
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

    def ask(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """The reply's text, under the strictest response format that the server accepts."""
        strict = {"name": "ratings", "strict": True, "schema": schema}
        formats = [
            {"type": "json_schema", "json_schema": strict},
            {"type": "json_object"},
            openai.omit,
        ]
        index = self._first_format
        while True:
            try:
                body = self._post(messages, formats[index])
            except RequestFailedError as failure:
                index += 1
                if not failure.rejected or index == len(formats):
                    raise
            else:
                self._first_format = index
                return _reply_in(body)

    def _post(self, messages: Any, response_format: Any) -> bytes:
        try:
            return self._client.chat.completions.with_raw_response.create(
                model=self._endpoint.llm,
                messages=messages,
                temperature=0,
                top_p=0.01,
                max_completion_tokens=_MAX_REPLY_TOKENS,
                response_format=response_format,
                extra_headers=None if self._key else {"Authorization": openai.omit},
            ).content
        except openai.APITimeoutError:
            raise RequestFailedError(f"no reply in {self._endpoint.timeout:g} seconds") from None
        except openai.APIConnectionError as error:
            raise WassaError(
                f"Could not reach {self._endpoint.base_url}: {self._quote(error.__cause__)}. "
                "Check the address and the server, then run this again: labels so far are cached."
            ) from None
        except openai.APIStatusError as error:
            # Unchained, because servers echo a wrong key in their message.
            raise self._explain(error) from None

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
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # Not quoted: a partly masked key would slip through.
            sent = "the key was not accepted" if self._key else "no key was sent"
            return InputError(f"{found}: {sent}. Put this server's key in {KEY_VARIABLE}.")
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return InputError(
                f"{found} ({said}). Check --llm, and --base-url, which usually ends in /v1."
            )
        reason = f"the server answered {status}"
        return RequestFailedError(reason, said, rejected=status in _REJECTIONS)

    def _quote(self, words: object) -> str:
        text = str(words).replace(self._key, "<key>") if self._key else str(words)
        return "".join(filter(str.isprintable, " ".join(text.split())))[:300]

    def _share_rate_limit(self, retry: openai.RetryEvent) -> None:
        if retry.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            self.pacer.pause(retry.planned_delay)


def _reply_in(body: bytes) -> str:
    # The client does not validate a response, so its objects promise nothing about these fields.
    try:
        choice = json.loads(body)["choices"][0]
        text, refusal = choice["message"].get("content"), choice["message"].get("refusal")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UnusableReplyError("the response was not a chat completion") from None
    if refusal or choice.get("finish_reason") == "content_filter":
        raise UnusableReplyError("the model refused")
    if not isinstance(text, str) or not text.strip():
        raise UnusableReplyError("the reply was empty")
    return text
