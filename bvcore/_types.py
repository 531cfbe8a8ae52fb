"""Type aliases shared by the package."""

from collections.abc import Callable
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Data = tuple[Any, Array, Any]  # X, y and X_test
Table = dict[str, Array]
Loss = Literal["squared", "zero_one", "log", "brier", "poisson"]
Terms = tuple[float, float, float]
Learner = Callable[[Any, Any, Any], Any]
