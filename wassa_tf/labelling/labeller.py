"""Labelling many essays at once, from the cache where possible."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from http import HTTPStatus
from statistics import fmean

import pandas as pd

from wassa_tf.errors import InputError, WassaError
from wassa_tf.labelling.cache import RatingCache
from wassa_tf.labelling.client import ChatClient, CutOffError, RequestFailedError
from wassa_tf.labelling.constructs import RECORD_COLUMNS, Construct, Rating, slug, turned
from wassa_tf.labelling.endpoint import KEY_VARIABLE, Endpoint
from wassa_tf.labelling.prompts import Label, Prompt, UnusableReplyError
from wassa_tf.progress import progress
from wassa_tf.schema import MAX_ESSAY_CHARACTERS

logger = logging.getLogger(__name__)

_ATTEMPTS = 3
_FAILURES_IN_A_ROW = 5

Question = tuple[Prompt, str]
# The label, or why there is none.
Answer = Label | str
Failure = RequestFailedError | UnusableReplyError


def added_columns(prompts: Sequence[Prompt]) -> list[str]:
    columns = []
    for construct in (prompt.construct for prompt in prompts):
        columns += [construct.column, *_part_columns(construct).values()]
    return [*columns, *RECORD_COLUMNS]


def label_essays(
    essays: Sequence[str], endpoint: Endpoint, prompts: Sequence[Prompt], run: int = 1
) -> pd.DataFrame:
    """One row of `added_columns` for each essay. Each `run` has a cache of its own."""
    cache = RatingCache(endpoint, run)
    questions = [(prompt, essay) for essay in dict.fromkeys(essays) for prompt in prompts]
    answers: dict[Question, Answer] = {}
    for prompt, essay in questions:
        if known := _reason_to_skip(essay) or cache.get(prompt, essay):
            answers[prompt, essay] = known
    unanswered = [question for question in questions if question not in answers]
    cached = [question for question, answer in answers.items() if isinstance(answer, Label)]
    logger.info("Labels: %d in the cache, %d to ask for.", len(cached), len(unanswered))
    if unanswered:
        endpoint.announce()
        with closing(ChatClient(endpoint)) as client:
            answers |= _Run(endpoint, client, cache, cached).ask_all(unanswered)
    elif not cached:
        reasons = " or ".join(sorted(map(str, set(answers.values())))) or "there are no rows"
        raise WassaError(f"No essay can be labelled: {reasons}. Check --text-column.")
    rows = [_row({prompt: answers[prompt, essay] for prompt in prompts}) for essay in essays]
    identities = " ".join(prompt.construct.identity for prompt in prompts)
    labels = pd.DataFrame(rows, columns=added_columns(prompts))
    return labels.assign(llm_construct=identities, llm_model=endpoint.llm)


def _reason_to_skip(essay: str) -> str:
    if not any(character.isalpha() for character in essay):
        return "no words"
    if len(essay) > MAX_ESSAY_CHARACTERS:
        return f"over the limit of {MAX_ESSAY_CHARACTERS:,} characters"
    return ""


class _Run:
    """Asks for labels, and stops when failures run on, whatever their kind.

    A server's words cannot tell us whether it refuses some essays or has stopped working. So an
    essay that it has labelled before is sent again, and the run goes on only if that still works.
    """

    def __init__(
        self, endpoint: Endpoint, client: ChatClient, cache: RatingCache, cached: Sequence[Question]
    ) -> None:
        self._endpoint, self._client, self._cache = endpoint, client, cache
        self._labelled = cached[0] if cached else None
        self._failures: dict[Question, Failure] = {}
        self._in_a_row = 0
        self._lock = threading.Lock()

    def ask_all(self, questions: Sequence[Question]) -> dict[Question, Answer]:
        answers: dict[Question, Answer] = {}
        threads = self._endpoint.concurrency
        with ThreadPoolExecutor(threads) as pool, progress("Labelling", len(questions)) as advance:
            try:
                futures = {pool.submit(self._answer, question): question for question in questions}
                for future in as_completed(futures):
                    # A cancelled one is skipped: the error that stopped the run is in another.
                    with suppress(CancelledError):
                        answers[futures[future]] = future.result()
                        advance(1)
                # A server can also give out with only a few essays to go.
                for failure in map(self._failures.get, questions[-threads:]):
                    if failure and (not self._labelled or isinstance(failure, RequestFailedError)):
                        self._require_working_server(failure)
                        break
            finally:
                # Requests already sent are paid for: let them finish and reach the cache.
                self._client.pacer.stop()
                pool.shutdown(wait=False, cancel_futures=True)
        refused = [error for error in self._failures.values() if getattr(error, "detail", "")]
        if refused:
            logger.warning(
                "Failed requests: %d. For the last, %s.", len(refused), _why(refused[-1])
            )
        return answers

    def _answer(self, question: Question) -> Answer:
        try:
            try:
                label = self._ask(question)
            except (RequestFailedError, UnusableReplyError) as failure:
                with self._lock:  # other threads that fail wait here for the verdict
                    self._failures[question] = failure
                    self._in_a_row += 1
                    if self._in_a_row >= _FAILURES_IN_A_ROW:
                        self._require_working_server(failure)
                return str(failure)
        except WassaError:
            self._client.pacer.stop()
            raise
        self._cache.put(*question, label)
        self._labelled, self._in_a_row = question, 0
        return label

    def _ask(self, question: Question) -> Label:
        attempt = 1
        while True:
            try:
                # At temperature 0, the same request would only get the same reply.
                return self._client.ask(*question, remind=attempt > 1)
            except UnusableReplyError as error:
                # A reply that was cut off has cost the most that one can, and would do so again.
                if attempt == _ATTEMPTS or isinstance(error, CutOffError):
                    raise
                attempt += 1

    def _require_working_server(self, failure: Failure) -> None:
        if self._labelled is not None:
            with suppress(RequestFailedError, UnusableReplyError):
                self._ask(self._labelled)
                self._in_a_row = 0
                return
        self._client.pacer.stop()
        llm, address = self._endpoint.llm, self._endpoint.base_url
        if isinstance(failure, UnusableReplyError):
            raise WassaError(
                f"{llm} keeps giving no label, so no more essays were sent: {failure}. "
                "Try --prompt plain, or another model with --llm."
            )
        never_allowed = failure.status == HTTPStatus.FORBIDDEN and self._labelled is None
        raise (InputError if never_allowed else WassaError)(
            f"Requests to {address} keep failing: {_why(failure)}. Check the server, --llm, "
            f"{KEY_VARIABLE} and your credit, then run this again: labels so far are cached."
        )


def _why(failure: Failure) -> str:
    detail = getattr(failure, "detail", "")
    return f"{failure} ({detail})" if detail else str(failure)


def _part_columns(construct: Construct) -> dict[str, str]:
    """The column of each item, or of each class."""
    return {
        part: f"{construct.column}_{slug(part)}" for part in construct.items or construct.classes
    }


def _cells(construct: Construct, ratings: dict[str, Rating]) -> dict[str, Rating]:
    parts = _part_columns(construct)
    if construct.classes:  # as a 1 or a 0 too, so that the shares of a class can be compared
        chosen = ratings[construct.name]
        return {construct.column: chosen} | {parts[name]: float(name == chosen) for name in parts}
    mean = fmean(
        turned(rating, construct.scale) if key in construct.reversed else float(rating)
        for key, rating in ratings.items()
    )
    return {construct.column: mean} | {parts[item]: ratings[item] for item in parts}


def _row(answers: dict[Prompt, Answer]) -> dict[str, Rating]:
    row: dict[str, Rating] = {}
    notes, settings = [], []
    for prompt, answer in answers.items():
        if isinstance(answer, str):
            notes.append(f"{prompt.construct.name} not labelled: {answer}")
        else:
            row |= _cells(prompt.construct, answer.ratings)
            settings.append(answer.settings)
    return row | {"llm_settings": " ".join(dict.fromkeys(settings)), "llm_note": "; ".join(notes)}
