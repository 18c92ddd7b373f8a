"""The address that the user named, and which key may go there."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from wassa_tf.errors import InputError

logger = logging.getLogger(__name__)

KEY_VARIABLE = "WASSA_LLM_KEY"
_OPENAI = ("https", "api.openai.com")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server, a model on it, and how hard to press it."""

    base_url: str
    llm: str
    concurrency: int = 4
    requests_per_minute: float | None = None
    timeout: float = 120.0
    retries: int = 4

    def __post_init__(self) -> None:
        # The address is not quoted: it may hold a secret.
        try:
            url = urlsplit(self.base_url)
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid or not self.base_url.isprintable():
            raise InputError(
                "--base-url is not an http or https address. "
                "Give one such as http://localhost:8080/v1."
            )
        if "@" in url.netloc or url.query or url.fragment:
            raise InputError(
                "--base-url holds a user name, a query or a fragment. "
                f"Give the bare address, and put any key in {KEY_VARIABLE}."
            )
        pace = 1 if self.requests_per_minute is None else self.requests_per_minute
        if not (self.concurrency > 0 and pace > 0 and self.timeout > 0):
            raise InputError(
                "--concurrency, --requests-per-minute and --timeout must each be above zero."
            )

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.base_url).scheme == "https"

    @property
    def is_openai(self) -> bool:
        url = urlsplit(self.base_url)
        return (url.scheme, url.hostname) == _OPENAI

    def key(self) -> str:
        """The key for this address, or "". OpenAI's key is never offered to anyone else."""
        variable = KEY_VARIABLE
        if self.is_openai and not os.environ.get(variable):
            variable = "OPENAI_API_KEY"
        key = os.environ.get(variable, "").strip()
        # The HTTP library would refuse such a header, and quote it in its error.
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds a character that no key has. Set it again.")
        return key

    def announce(self) -> None:
        logger.info("Essays go to %s at %s.", self.llm, self.base_url)
        if not self.is_encrypted and urlsplit(self.base_url).hostname not in _THIS_MACHINE:
            logger.info("That is not an https address: essays and any key travel unencrypted.")

    @contextmanager
    def own_environment(self) -> Iterator[None]:
        """Hide OPENAI_* from a client that is being built for someone else's server.

        It would send them the organisation, the project and any custom headers, and has no
        switch to stop that.
        """
        names = [name for name in os.environ if name.startswith("OPENAI_") and not self.is_openai]
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            yield
        finally:
            os.environ.update(hidden)
