"""The plain method is the base class of all others, unchanged."""

from viewrl.methods.representation import Representation

__all__ = ["Representation"]
