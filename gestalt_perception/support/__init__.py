"""The support: which planes things stand on, and what stands out of them."""

from gestalt_perception.support.choice import find_support, settle_support

__all__ = ["find_support", "settle_support"]
