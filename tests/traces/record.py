"""Run the apps under one tracer.

Instrumentors patch the whole process, so each gets its own. An app runs bare and then wrapped, and leaves
`APP.bare.*`, `APP.wrapped.*` and the wrapper's verdicts in `APP.verdicts`.
"""

import gc
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from pytest_socket import socket_allow_hosts

from tests.traces.apps import APPS
from tests.traces.tracers import TRACERS

# Imported once, in the process that each tracer's is forked from.
_PRELOADED = [
    __name__,
    "deepagents",
    "langchain_anthropic",
    "langchain_openai",
    "llama_index.llms.openai",
    "sayso_langchain",
    "sayso_llamaindex",
]
_WITH_CHECKPOINTS = [
    "agent",
    "claude",
    "responses",
    "repaired",
    "blocked",
    "summarised",
    "deep",
    "graph",
    "remembering",
    "refused",
]
# The GenAI instrumentor records only the retrieval of LlamaIndex's engines.
_AGENTS = ["agent", "react", "searching", "repaired", "long", "team"]


def suits(tracer, app):
    framework, _, name = app.partition("-")
    if framework == "langchain":
        return tracer != "checkpoints" or name in _WITH_CHECKPOINTS
    return tracer in ("openinference", "langfuse") or (tracer == "genai" and name in _AGENTS)


def _record_app(tracer, folder, name):
    app, verdicts = APPS[name], []
    for way, guard in (("bare", None), ("wrapped", {"on_risk": app.on_risk, "on_verdict": verdicts.append})):
        if not guard and app.on_risk != "annotate":
            continue
        path = folder / f"{name}.{way}.{'sqlite' if tracer == 'checkpoints' else 'jsonl'}"
        replies = iter(app.replies)
        with (
            app.provider(lambda _, replies=replies: next(replies)) as server,
            TRACERS[tracer](name.partition("-")[0], path) as config,
        ):
            app.run(server, guard, config)
    (folder / f"{name}.verdicts").write_text(json.dumps(verdicts), encoding="utf-8")


def _record_apps(tracer, folder, names):
    gc.freeze()
    socket_allow_hosts(["127.0.0.1"], allow_unix_socket=True)
    folder.mkdir(exist_ok=True)
    for name in names:
        if suits(tracer, name):
            _record_app(tracer, folder, name)


def record(tracer, folder, names=tuple(APPS)):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    with ProcessPoolExecutor(1, context) as process:
        process.submit(_record_apps, tracer, folder, names).result()
