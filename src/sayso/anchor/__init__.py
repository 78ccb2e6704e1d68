"""Recover what a conversation set out to do, in the person's own words."""

from sayso.anchor._anchor import MODES, Anchor, NoRequestError
from sayso.anchor._recover import recovery_anchor

__all__ = ["MODES", "Anchor", "NoRequestError", "recovery_anchor"]
