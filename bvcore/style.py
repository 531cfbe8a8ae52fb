"""One name and one colour-blind-safe colour for each term, as in the course."""

NOISE, BIAS, VARIANCE, TOTAL = "#999999", "#D55E00", "#0072B2", "#000000"
DIVERSITY, SEED, FULL_FIT = "#009E73", "#56B4E9", "#CC79A7"

LOSS_NAMES = {
    "squared": "Squared loss",
    "zero_one": "0-1 loss",
    "log": "Log loss",
    "brier": "Brier loss",
    "poisson": "Poisson loss",
}

_TERMS = {
    "noise": ("noise", NOISE),
    "bias": ("bias", BIAS),
    "bias2": ("bias²", BIAS),
    "bias_effect": ("effect of bias", BIAS),
    "noise_plus_bias": ("noise + bias", BIAS),
    "noise_plus_bias2": ("noise + bias²", BIAS),
    "variance": ("variance", VARIANCE),
    "variance_effect": ("effect of variance", VARIANCE),
}
_TERMS |= {f"member_{name}": (f"members' {label}", colour) for name, (label, colour) in _TERMS.items()}
_TERMS |= {
    "diversity": ("diversity (subtracted)", DIVERSITY),
    "diversity_effect": ("effect of diversity (subtracted)", DIVERSITY),
    "data_variance": ("variance from data", VARIANCE),
    "seed_variance": ("variance from seed", SEED),
    "total": ("total", TOTAL),
}
LABELS = {name: label for name, (label, _) in _TERMS.items()}
COLOURS = {name: colour for name, (_, colour) in _TERMS.items()}
