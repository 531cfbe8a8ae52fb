"""The bias-variance decomposition: a library, and the reference answers of the course."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bvcore import course
from bvcore.course import *  # noqa: F403

if TYPE_CHECKING:
    from bvcore import populations
    from bvcore.analysis import bias_variance, bias_variance_curve, compare
    from bvcore.comparison import Comparison
    from bvcore.results import Curve, Decomposition
    from bvcore.sources import ClassPopulation, CountPopulation, Population, Resample

# The library loads on first use: every grading worker imports bvcore, and needs only numpy.
_LIBRARY = {
    "bias_variance": "analysis",
    "bias_variance_curve": "analysis",
    "compare": "analysis",
    "Comparison": "comparison",
    "Curve": "results",
    "Decomposition": "results",
    "ClassPopulation": "sources",
    "CountPopulation": "sources",
    "Population": "sources",
    "Resample": "sources",
}

__all__ = [
    "ClassPopulation",
    "Comparison",
    "CountPopulation",
    "Curve",
    "Decomposition",
    "Population",
    "Resample",
    "bias_variance",
    "bias_variance_curve",
    "compare",
    "populations",
]
__all__ += course.__all__


def __getattr__(name: str) -> Any:
    if name == "populations":
        return import_module("bvcore.populations")
    if name in _LIBRARY:
        return getattr(import_module(f"bvcore.{_LIBRARY[name]}"), name)
    raise AttributeError(f"module 'bvcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
