"""Which scenario runs on which wrapper, and the docs' support table that follows from it."""

from functools import partial
from importlib import import_module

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
MODULES = ["test_scenarios", "test_verifier", "test_faults", "test_hosts"]
# For each title, the module that states it and a cell for each application.
SCENARIOS, PROVIDERS = {}, {}


def scenario(title, *, needs=None, modes=lambda mode: True, provider=None, most_modes=None):
    """Run a test on every wrapper that has what it `needs`, in each mode. It is given `make(script, **options)`.

    `make.func` is the application's class. A scenario with a `provider` runs where the framework's package is listed.
    """

    def cell(app):
        if needs and not getattr(app, needs):
            return NEEDS[needs]
        return "not tested" if provider and provider not in app.providers else "yes"

    cases = [(app, mode) for app in APPS if cell(app) == "yes" for mode in list(filter(modes, app.modes))[:most_modes]]
    makers, ids = [partial(app, mode) for app, mode in cases], [f"{app.name}-{mode}" for app, mode in cases]

    def register(test):
        (PROVIDERS if provider else SCENARIOS)[title] = test.__module__.rpartition(".")[2], list(map(cell, APPS))
        return pytest.mark.parametrize("make", makers, ids=ids)(test)

    return register


def support_page():
    modes = ["Modes", *("; ".join(f"`{mode}`" for mode in app.modes) for app in APPS)]
    hosts = [f"`{app.name}`".replace(" (", "` (").replace(")`", ")") for app in APPS]
    for name in MODULES:
        import_module(f"tests.conformance.{name}")
    ordered = sorted(SCENARIOS.items(), key=lambda row: MODULES.index(row[1][0]))
    everywhere = [title for title, (_, cells) in ordered if set(cells) == {"yes"}]
    rows = [[title, *cells] for title, (_, cells) in ordered if title not in everywhere]
    return f"""# What each wrapper supports

<!-- Generated from tests/conformance by `make docs`. -->

One suite states each scenario once, and runs it on every wrapper and host, on the newest and the lowest supported
framework versions. The frameworks and the MCP server are real, and the model is scripted to force each behaviour.
Cancellation, MCP and subagents run in the async modes, and the stream scenarios in those that stream. deepagents, MCP
and the providers run on the newest versions only.

These pass everywhere: {" · ".join(everywhere)}.

{table(["Scenario", *hosts], [modes, *rows])}

## Providers

No live API was called. Each provider's real package talks to a loopback mock that enforces the provider's documented
rules. "Yes" means that the mock accepts every request of a thread with guidance, an anchor and two repairs, and that
the guidance arrives. An agent's system prompt also stays the same. Except on a ReAct agent, which rewrites its own
history, each request begins with the one before, so the provider's cache survives.

{table(["Provider", *hosts], [[title, *cells] for title, (_, cells) in PROVIDERS.items()])}
"""
