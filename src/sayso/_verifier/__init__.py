"""Check every sentence of a draft against the evidence, locally or with one call to a model.

Only `verify` and `verify_async` are public, as names of `sayso`.
"""

from sayso._verifier.local import VerifiedStream
from sayso._verifier.verifier import Verifier, VerifyingGate, When, check_options, verify, verify_async

__all__ = ["VerifiedStream", "Verifier", "VerifyingGate", "When", "check_options", "verify", "verify_async"]
