"""Run hermes-rubric on a judge of our choosing."""

from types import SimpleNamespace

import hermes_rubric
from hermes_rubric import backends

NAME = f"hermes-rubric {hermes_rubric.__version__}"


def assess(target, *, call, **options):
    """Its result as a dict. `call(prompt, max_tokens)` is its only backend: left to detect one, it runs programs."""
    backend = SimpleNamespace(name="benchmark", call=call, model_id=lambda: "benchmark", availability=lambda: True)
    backends.register(backend, replace=True)
    return hermes_rubric.assess(target, backend=backend.name, **options).to_dict()
