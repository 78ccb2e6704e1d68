"""Which scenario runs on which wrapper, and the docs' support table that follows from it."""

import pytest

from tests.benchmarks.common import table
from tests.conformance import langchain_apps, llamaindex_apps

APPS = [
    langchain_apps.Agent,
    langchain_apps.DeepAgent,
    langchain_apps.Graph,
    langchain_apps.ReactAgent,
    langchain_apps.Chain,
    llamaindex_apps.QueryEngine,
    llamaindex_apps.ChatEngine,
    llamaindex_apps.Function,
    llamaindex_apps.ReAct,
    llamaindex_apps.Team,
]
NEEDS = {"is_agent": "agents only", "has_history": "has no history"}
SCENARIOS = {}


def scenario(title, *, needs=None, modes=lambda mode: True):
    """Run a test on every wrapper that has what it `needs`, in each mode. It is given `make(script, **options)`."""
    cases = [(app, mode) for app in APPS if not needs or getattr(app, needs) for mode in app.modes if modes(mode)]
    SCENARIOS[title] = ["yes" if any(app is case[0] for case in cases) else NEEDS[needs] for app in APPS]
    makers = [lambda *args, app=app, mode=mode, **options: app(mode, *args, **options) for app, mode in cases]
    return pytest.mark.parametrize("make", makers, ids=[f"{app.name}-{mode}" for app, mode in cases])


def support_page():
    modes = ["Modes", *("; ".join(f"`{mode}`" for mode in app.modes) for app in APPS)]
    rows = [modes, *([title, *cells] for title, cells in SCENARIOS.items())]
    return f"""# What each wrapper supports

<!-- Generated from tests/conformance by `make docs`. -->

One suite states each scenario once, and runs it on every wrapper in each of its modes, on the newest and the lowest
supported framework versions. The frameworks are real, and the model is scripted to force each behaviour.
Cancellation runs in the async modes, and the stream scenarios in those that stream.

{table(["Scenario", *(f"`{app.name}`".replace(" (", "` (").replace(")`", ")") for app in APPS)], rows)}
"""
