"""Type aliases shared by the package."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Terms = tuple[float, float, float]
Learner = Callable[[Any, Any, Any], Any]
