"""`guard`, the wrapper for any runnable."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.runnables.utils import Input, Output

from sayso.errors import InputError
from sayso.review._adapter import Loop, Options, shows_options
from sayso_langchain._chain_run import ChainGuard
from sayso_langchain._guarded_chain import GuardedChain
from sayso_langchain._guarded_model import GuardedModel
from sayso_langchain._guidance import GuidedChain
from sayso_langchain._inspect_chain import AnyRunnable, ChainModel, ends_in_chat_model, find_models, unwrap_model, walk
from sayso_langchain._internals import is_graph


@shows_options()
def guard(
    chain: Runnable[Input, Output],
    *,
    guidance_key: str | None = None,
    answer_key: str | None = None,
    repair_model: AnyRunnable | None = None,
    **options: Unpack[Options],
) -> Runnable[Input, Output]:
    """Wrap a chain, so that its answer is checked against the documents and tool results produced inside it.

    The output keeps its type. The verdict is under `sayso` in a dict or in a message's `response_metadata`, and always
    goes to `on_verdict` and to a custom event named `sayso`.

    A guarded chat model is a chat model, with `bind_tools`. In a graph it gives the whole loop of an agent: one verdict
    for each answer, lookups during a repair, and `interrupt`.
    A `user` function is given the run's `RunnableConfig`.

    Args:
        chain: Any runnable. It is not changed.
        guidance_key: The prompt variable that takes recalled corrections, if the input is not a list of messages.
        answer_key: Where the answer is in a dict output. By default the usual names are tried.
        repair_model: The model to call for a repair, if the chain hides its own.
        **options: The options that all wrappers share. `Options` describes them.

    Example:
        reply = guard(model, on_risk="block").invoke("Did the tests pass?")
        print(reply.text, reply.response_metadata["sayso"]["status"])
    """
    if not isinstance(chain, Runnable):
        raise InputError(f"guard wraps a Runnable, not {type(chain).__name__}.")
    guarded = _guard(chain, guidance_key, answer_key, repair_model, options)
    if not isinstance(model := unwrap_model(chain), BaseChatModel):
        return guarded
    rebuild = partial(_guard, key=guidance_key, answer_key=answer_key, repair_model=repair_model, options=options)
    return cast("Runnable[Input, Output]", GuardedModel.of(chain, model, guarded, rebuild))


def _guard(
    chain: AnyRunnable,
    key: str | None,
    answer_key: str | None,
    repair_model: AnyRunnable | None,
    options: Options,
    tools: Sequence[object] = (),
    structured: bool = False,
) -> GuardedChain[Any, Any]:
    for name in ("on_risk", "on_exhausted") if structured else ():
        # Only a reply can be held for a person and given back later.
        options = cast("Options", {**options, name: "block"}) if options.get(name) == "interrupt" else options
    models = find_models(chain)
    if repair_model is not None:
        models = [ChainModel(repair_model, model.parsers) for model in models] or [ChainModel(repair_model)]
    loop = Loop("langchain.chain", options, has_author=bool(models), can_interrupt=ends_in_chat_model(chain))
    if loop.on_risk == "repair" and not models:
        raise InputError(
            'on_risk="repair" calls the model again, and none can be seen in this chain. Pass repair_model=.'
        )
    if loop.holds or (loop.guides and key is None):
        _refuse_own_history(chain)
    guided, is_model = GuidedChain(chain, key, guided=loop.guides), unwrap_model(chain) is not None
    return GuardedChain(chain, ChainGuard(loop, guided, models, answer_key, ends_in_chat_model(chain), is_model, tools))


def _refuse_own_history(chain: AnyRunnable) -> None:
    """A chain that keeps its own history would save the guidance, and each draft before it is checked."""
    for part in walk(chain):
        if isinstance(part, RunnableWithMessageHistory):
            advice = "Put guard inside: RunnableWithMessageHistory(guard(chain, ...), ...)."
        elif is_graph(part) and getattr(part, "checkpointer", None):
            advice = "Use SaysoMiddleware on an agent, or guard the model that the graph calls."
        else:
            continue
        raise InputError(f"this chain would save unchecked drafts or guidance to its history. {advice}")
