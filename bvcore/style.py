"""One name and one colour-blind-safe colour for each term, as in the course."""

NOISE, BIAS, VARIANCE, TOTAL = "#999999", "#D55E00", "#0072B2", "#000000"

_TERMS = {
    "noise": ("noise", NOISE),
    "bias": ("bias", BIAS),
    "bias2": ("bias²", BIAS),
    "bias_effect": ("effect of bias", BIAS),
    "noise_plus_bias": ("noise + bias", BIAS),
    "noise_plus_bias2": ("noise + bias²", BIAS),
    "variance": ("variance", VARIANCE),
    "variance_effect": ("effect of variance", VARIANCE),
    "total": ("total", TOTAL),
}
LABELS = {name: label for name, (label, _) in _TERMS.items()}
COLOURS = {name: colour for name, (_, colour) in _TERMS.items()}
