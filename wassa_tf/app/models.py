"""The models that the page offers."""

from contextlib import suppress
from functools import lru_cache

from wassa_tf.errors import InputError
from wassa_tf.models.catalogue import (
    choose_models,
    find_model,
    label_of,
    shipped_folders,
    trained_models,
)
from wassa_tf.scoring.predictor import Predictor

_FOR_CHATS = "replies"
_OTHERS_KEPT = 2  # each holds its encoder in memory once it has scored


class Models:
    """The model that the app started with, and then the shipped and trained ones, by name.

    Args:
        first: What the page starts with.
        named: Whether the user asked for `first`. If so, the page never picks another by itself.
    """

    def __init__(self, first: Predictor, named: bool = True) -> None:
        self.first = first
        others = list(map(find_model, shipped_folders()))
        with suppress(InputError):  # a damaged folder is no reason to refuse the other models
            others += trained_models()
        self.names = list(dict.fromkeys([first.name, *map(label_of, others)]))
        self.tasks = list(
            dict.fromkeys([*first.tasks, *(task for one in others for task in one.tasks)])
        )
        self.for_chats = first.name if named else _FOR_CHATS
        self._load = lru_cache(_OTHERS_KEPT)(lambda name: Predictor(choose_models(name)))

    def __getitem__(self, name: str | None) -> Predictor:
        if name in (None, self.first.name):
            return self.first
        if name not in self.names:  # the browser could name any folder
            raise InputError("That model is not here. Reload the page.")
        return self._load(name)
