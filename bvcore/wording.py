"""How results print their headings and numbers."""

import numpy as np

from bvcore.style import LOSS_NAMES


def heading(loss: str, subject: str, points: int, universes: int | None) -> str:
    how = "exact" if universes is None else f"{universes:,} universes, ± one standard error"
    return f"{LOSS_NAMES[loss]} of {subject}\n{points:,} test point{'s' * (points > 1)}, {how}"


def plus_minus(value: float, error: float) -> str:
    """Round to the second digit of the standard error."""
    if np.isnan(error):
        return f"{value:.5g} ± ?"
    if not error > 1e-9 * abs(value):
        return f"{value:.5g}"
    if not 1e-7 < error < 1e7:
        return f"{value:.5g} ± {error:.2g}"
    digits = max(0, 1 - int(np.floor(np.log10(error))))
    return f"{value:.{digits}f} ± {error:.{digits}f}"
