"""scikit-learn's estimator protocol. Importing scikit-learn takes longer than most calls here, so
it is touched only where it is in use already."""

import inspect
import sys
from abc import ABC, abstractmethod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Labels, Matrix, matrix_of
from ._library import integer

RandomState = int | np.random.RandomState | np.random.Generator | None
Self = TypeVar("Self", bound="Clusterer")


def seed_of(random_state: RandomState) -> int:
    """None is the library's default seed, so that a call gives the same answer each time."""
    if random_state is None:
        return 0
    if isinstance(random_state, int | np.integer):
        return integer("random_state", random_state, least=0)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    raise ValueError(f"random_state is {random_state!r}; it must be an integer or a generator")


def _column_names(X: object) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


class Clusterer(ABC):
    """A subclass's __init__ stores each argument, unchanged, under its own name."""

    labels_: Labels
    n_features_in_: int

    @abstractmethod
    def fit(self: Self, X: Any, y: object = None) -> Self: ...

    def fit_predict(self, X: Any, y: object = None, **arguments: Any) -> Labels:
        """Fits, and returns `labels_`."""
        return self.fit(X, y, **arguments).labels_

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: each.default for name, each in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self: Self, **params: Any) -> Self:
        if unknown := params.keys() - self._defaults().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type="clusterer",
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
        )

    def _training_points(self, X: ArrayLike) -> Matrix:
        points = matrix_of("X", X)
        if points.columns == 0 and points.rows > 0:
            raise ValueError(
                f"X has 0 feature(s) (shape={points.array.shape}) while a minimum of 1 is required."
            )
        return points

    def _remember_columns(self, X: object, count: int) -> None:
        """Call it last in fit(): it marks the estimator as fitted."""
        vars(self).pop("feature_names_in_", None)
        if names := _column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.n_features_in_ = count

    def _new_points(self, X: ArrayLike) -> Matrix:
        """Points for a fitted estimator, with the columns that it was fitted on."""
        name = type(self).__name__
        if not hasattr(self, "n_features_in_"):
            unfitted = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
            raise unfitted(f"this {name} is not fitted yet; call fit first")
        names, known = _column_names(X), list(getattr(self, "feature_names_in_", ()))
        if names and known and names != known:
            raise ValueError(f"X has the columns {names}, but {name} was fitted on {known}")
        points = matrix_of("X", X)
        if points.columns != self.n_features_in_:
            raise ValueError(
                f"X has {points.columns} features, but {name} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return points
