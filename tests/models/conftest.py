import asyncio

import pytest

from sayso.models import Request


@pytest.fixture(params=["sync", "async"])
def ask(request):
    """Call a model by one of its two routes. Each async call has an event loop of its own."""

    def call(model, prompt="Hello", **options):
        question = Request(prompt, **options)
        return model.complete(question) if request.param == "sync" else asyncio.run(model.acomplete(question))

    return call


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("sayso.models._backend._FIRST_PAUSE", 0.001)
