"""The bias-variance decomposition: a library, and the reference answers of the course."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bvcore.course.classification import (
    bagged_predict,
    ensemble_variance,
    expected_zero_one,
    main_prediction,
    zero_one_terms,
)
from bvcore.course.double_descent import (
    best_prediction,
    descent_curve,
    descent_terms,
    draw_noisy_copies,
    irreducible_error,
    lasso_fit,
    min_norm_fit,
    rule_mse,
)
from bvcore.course.gauss_markov import (
    linear_terms,
    ols_fit,
    ols_variance,
    ols_weights,
    ridge_terms,
    subset_bias,
    unbiased_rival,
)
from bvcore.course.knn import (
    best_k,
    decompose,
    draw_linear,
    knn_predict,
    pointwise_terms,
    rmse_curve,
    simulate,
)
from bvcore.course.regularization import (
    corrected_bias2,
    cv_error,
    expected_loss,
    gaussian_basis,
    penalty_curve,
    ridge_fit,
    ridge_sweep,
)
from bvcore.course.sample_mean import (
    average_mse,
    best_shrinkage,
    bias,
    break_even_n,
    constant_terms,
    mean_terms,
    sample_means,
    variance,
)

if TYPE_CHECKING:
    from bvcore import populations
    from bvcore.analysis import bias_variance, bias_variance_curve
    from bvcore.results import Curve, Decomposition
    from bvcore.sources import ClassPopulation, Population, Resample

# The library loads on first use: every grading worker imports bvcore, and needs only numpy.
_LIBRARY = {
    "bias_variance": "analysis",
    "bias_variance_curve": "analysis",
    "Curve": "results",
    "Decomposition": "results",
    "ClassPopulation": "sources",
    "Population": "sources",
    "Resample": "sources",
}

__all__ = [
    "ClassPopulation",
    "Curve",
    "Decomposition",
    "Population",
    "Resample",
    "bias_variance",
    "bias_variance_curve",
    "populations",
    "average_mse",
    "bagged_predict",
    "best_k",
    "best_prediction",
    "best_shrinkage",
    "bias",
    "break_even_n",
    "constant_terms",
    "corrected_bias2",
    "cv_error",
    "decompose",
    "descent_curve",
    "descent_terms",
    "draw_linear",
    "draw_noisy_copies",
    "ensemble_variance",
    "expected_loss",
    "expected_zero_one",
    "gaussian_basis",
    "irreducible_error",
    "knn_predict",
    "lasso_fit",
    "linear_terms",
    "main_prediction",
    "mean_terms",
    "min_norm_fit",
    "ols_fit",
    "ols_variance",
    "ols_weights",
    "penalty_curve",
    "pointwise_terms",
    "ridge_fit",
    "ridge_sweep",
    "ridge_terms",
    "rmse_curve",
    "rule_mse",
    "sample_means",
    "simulate",
    "subset_bias",
    "unbiased_rival",
    "variance",
    "zero_one_terms",
]


def __getattr__(name: str) -> Any:
    if name == "populations":
        return import_module("bvcore.populations")
    if name in _LIBRARY:
        return getattr(import_module(f"bvcore.{_LIBRARY[name]}"), name)
    raise AttributeError(f"module 'bvcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
