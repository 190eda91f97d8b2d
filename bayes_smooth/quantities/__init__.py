"""Functions of θ, and claims about them."""

from bayes_smooth.quantities.quantity import GroupQuantity, Quantity, ThetaDraws
from bayes_smooth.quantities.registry import register

__all__ = ["GroupQuantity", "Quantity", "ThetaDraws", "register"]
