"""Labelling many essays at once, from the cache where possible."""

import logging
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from statistics import fmean

import pandas as pd

from wassa_tf.errors import WassaError
from wassa_tf.labelling.cache import RatingCache
from wassa_tf.labelling.client import ChatClient, CutOffError, RejectedError, RequestFailedError
from wassa_tf.labelling.endpoint import Endpoint
from wassa_tf.labelling.label_files import LABEL_COLUMNS
from wassa_tf.labelling.prompts import Label, Prompt, UnusableReplyError
from wassa_tf.progress import progress
from wassa_tf.schema import MAX_ESSAY_CHARACTERS

logger = logging.getLogger(__name__)

SETTINGS_COLUMN = "llm_settings"
NOTE_COLUMN = "llm_note"
_ATTEMPTS = 3
# This many failures in a row are the server's or the model's trouble, and not the essays'.
_FAILURES_TO_STOP = 5

Question = tuple[Prompt, str]
# The label, or why there is none.
Answer = Label | str
Failure = RequestFailedError | UnusableReplyError


def added_columns(prompts: Sequence[Prompt]) -> list[str]:
    columns = []
    for prompt in prompts:
        columns += [LABEL_COLUMNS[prompt.task], *_item_columns(prompt).values()]
    return [*columns, SETTINGS_COLUMN, NOTE_COLUMN]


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
    cached = sum(isinstance(answer, Label) for answer in answers.values())
    logger.info("Labels: %d in the cache, %d to ask for.", cached, len(unanswered))
    if unanswered:
        endpoint.announce()
        answers |= _ask_all(unanswered, endpoint, cache, known_to_work=cached > 0)
    elif not cached:
        reasons = " or ".join(sorted(map(str, set(answers.values())))) or "there are no rows"
        raise WassaError(f"No essay can be labelled: {reasons}. Check --text-column.")
    rows = [_row({prompt: answers[prompt, essay] for prompt in prompts}) for essay in essays]
    return pd.DataFrame(rows, columns=added_columns(prompts))


def _reason_to_skip(essay: str) -> str:
    if not any(character.isalpha() for character in essay):
        return "no words"
    if len(essay) > MAX_ESSAY_CHARACTERS:
        return f"over the limit of {MAX_ESSAY_CHARACTERS:,} characters"
    return ""


def _ask_all(
    questions: Sequence[Question], endpoint: Endpoint, cache: RatingCache, known_to_work: bool
) -> dict[Question, Answer]:
    answers: dict[Question, Answer] = {}
    failures: list[Failure] = []
    with (
        closing(ChatClient(endpoint)) as client,
        ThreadPoolExecutor(endpoint.concurrency) as pool,
        progress("Labelling", len(questions)) as advance,
    ):
        try:
            futures = {pool.submit(_ask, client, cache, *asked): asked for asked in questions}
            for future in as_completed(futures):
                try:
                    answers[futures[future]] = future.result()
                    known_to_work, failures = True, []
                except (RequestFailedError, UnusableReplyError) as failure:
                    answers[futures[future]] = str(failure)
                    # Once a model has given a label, these are about one essay, as its length is.
                    about_the_essay = isinstance(failure, RejectedError | UnusableReplyError)
                    if not (about_the_essay and known_to_work):
                        failures.append(failure)
                except CancelledError:
                    continue  # The error that stopped the run is in another future.
                if len(failures) >= _FAILURES_TO_STOP:
                    raise _outage(endpoint, failures[-1])
                advance(1)
        finally:
            # Requests already sent are paid for: let them finish and reach the cache.
            client.pacer.stop()
            pool.shutdown(wait=False, cancel_futures=True)
    if failures and not known_to_work:
        raise _outage(endpoint, failures[-1])
    return answers


def _ask(client: ChatClient, cache: RatingCache, prompt: Prompt, essay: str) -> Label:
    attempt = 1
    while True:
        try:
            # At temperature 0, the same request would only get the same reply.
            label = client.ask(prompt, essay, remind=attempt > 1)
        except UnusableReplyError as error:
            # A reply that was cut off has cost the most that one can, and would do so again.
            if attempt == _ATTEMPTS or isinstance(error, CutOffError):
                raise
            attempt += 1
        except WassaError:
            client.pacer.stop()
            raise
        else:
            cache.put(prompt, essay, label)
            return label


def _outage(endpoint: Endpoint, failure: Failure) -> WassaError:
    if isinstance(failure, UnusableReplyError):
        return WassaError(
            f"{endpoint.llm} gave no label for the first essays, so no more were sent: {failure}. "
            "Try --prompt plain, or another model with --llm."
        )
    detail = f" ({failure.detail})" if failure.detail else ""
    return WassaError(
        f"Requests to {endpoint.base_url} keep failing: {failure}{detail}. Check the server, "
        "the model and your quota, then run this again: labels so far are cached."
    )


def _item_columns(prompt: Prompt) -> dict[str, str]:
    items = prompt.keys if prompt.style == "scale" else ()
    return {item: f"{LABEL_COLUMNS[prompt.task]}_{item}" for item in items}


def _row(answers: dict[Prompt, Answer]) -> dict[str, float | str]:
    row: dict[str, float | str] = {}
    notes, settings = [], []
    for prompt, answer in answers.items():
        if isinstance(answer, str):
            notes.append(f"{prompt.task} not labelled: {answer}")
        else:
            row[LABEL_COLUMNS[prompt.task]] = fmean(answer.ratings.values())
            row |= {column: answer.ratings[it] for it, column in _item_columns(prompt).items()}
            settings.append(answer.settings)
    return {
        **row,
        SETTINGS_COLUMN: " ".join(dict.fromkeys(settings)),
        NOTE_COLUMN: "; ".join(notes),
    }
