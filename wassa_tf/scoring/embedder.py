"""A model's features for each essay, as a step of a scikit-learn pipeline."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from wassa_tf.errors import InputError
from wassa_tf.models.catalogue import choose_models
from wassa_tf.scoring.predictor import Predictor

# A search makes hundreds of clones, and they share one loaded model. It is kept out of the
# estimator, which so stays small enough to pickle.
_loaded: dict[tuple[str, str | None], Predictor] = {}


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns essays into the features of `Predictor.embed`. It learns nothing from them.

    An essay that would get no score, such as an empty one, gives a row of NaN: drop such rows
    first, or add a `SimpleImputer`.

    Args:
        model: A model's name or folder, as for `wassa_tf.load`.
        precision: "float32", "bfloat16" or "int8", as for `wassa_tf.load`.

    Attributes:
        identity_: The model's name and hash at `fit`. Another model is refused at `transform`.

    Example:
        >>> pipeline = make_pipeline(wassa_tf.Embedder("fast"), StandardScaler(), RidgeCV())
        >>> pipeline.fit(essays, ratings).predict(["I wish I could help them."])
    """

    def __init__(self, model: str | Path | None = None, precision: str | None = None) -> None:
        self.model = model
        self.precision = precision

    def fit(self, X: Any, y: Any = None) -> Self:
        """Load the model.

        Args:
            X: The essays. Not used.
            y: The labels. Not used.
        """
        predictor = self._predictor()
        self.identity_ = predictor.identity
        self._n_features_out = predictor.embed([]).shape[1]  # names the output's columns
        return self

    def transform(self, X: Any) -> np.ndarray:
        """An array of [essays, features].

        Args:
            X: A list or Series of strings, or a table or array with one column of them.
        """
        check_is_fitted(self)
        predictor = self._predictor()
        if predictor.identity != self.identity_:
            raise InputError(
                f"This was fitted with the model {self.identity_}, and now finds "
                f"{predictor.identity}. Set `model` to the first one's folder, or fit again."
            )
        if getattr(X, "ndim", 1) == 2:
            if X.shape[1] != 1:
                raise InputError(f"X has {X.shape[1]} columns. Give only the column of essays.")
            X = np.asarray(X, object)[:, 0]
        return predictor.embed(X)

    def _predictor(self) -> Predictor:
        found = Predictor(choose_models(self.model), self.precision)
        key = found.identity, self.precision
        if key not in _loaded and len(_loaded) > 1:  # two can take turns, and more fill memory
            del _loaded[next(iter(_loaded))]
        return _loaded.setdefault(key, found)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags
