"""Mercer's own warnings. A fit that stops short raises scikit-learn's `ConvergenceWarning`."""

__all__ = ["IndefiniteKernelWarning"]


class IndefiniteKernelWarning(UserWarning):
    """The similarity is not positive semi-definite, so a fit found only a stationary point."""
