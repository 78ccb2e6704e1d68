"""The model for an example: the one named by `--model`, or else a scripted one."""

import argparse
import json
import os
import re


def model_name():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", help="a real model, such as ollama:qwen3")
    parser.add_argument("--serve", action="store_true", help="keep running, in an example that is a server")
    name = parser.parse_args().model
    if name is None:
        print("No --model was given, so the model is scripted.")
    return name


def langchain_model(*replies):
    from langchain.chat_models import init_chat_model

    name = model_name()
    return init_chat_model(name, temperature=0) if name else scripted_chat_model(*replies)


def scripted_chat_model(*replies):
    """A LangChain model that gives these replies in turn. A reply is text, or a tool's name and arguments."""
    from langchain_core.language_models import FakeMessagesListChatModel
    from langchain_core.messages import AIMessage, AIMessageChunk
    from langchain_core.outputs import ChatGenerationChunk

    class Scripted(FakeMessagesListChatModel):
        def bind_tools(self, tools, **kwargs):
            return self

        def _stream(self, messages, *args, **kwargs):
            reply = self._generate(messages).generations[0].message
            for word in re.findall(r"\S+\s*", reply.text):
                yield ChatGenerationChunk(message=AIMessageChunk(word))
            yield ChatGenerationChunk(message=AIMessageChunk("", tool_calls=reply.tool_calls))

    def message(reply):
        if isinstance(reply, str):
            return AIMessage(reply)
        return AIMessage("", tool_calls=[{"name": reply[0], "args": reply[1], "id": reply[0]}])

    return Scripted(responses=list(map(message, replies)))


def llamaindex_model(*replies):
    from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata

    if name := model_name():
        if not name.startswith("ollama:"):
            raise SystemExit(
                "This example takes ollama:NAME. For another provider, pass its LlamaIndex LLM in the code."
            )
        from llama_index.llms.ollama import Ollama

        host = os.environ.get("OLLAMA_HOST", "localhost:11434")
        url = host if "://" in host else f"http://{host}"
        return Ollama(name.removeprefix("ollama:"), url, temperature=0, context_window=8192, request_timeout=300)

    script = iter(replies)

    class Scripted(CustomLLM):
        @property
        def metadata(self):
            return LLMMetadata(context_window=100_000)

        def complete(self, prompt, formatted=False, **kwargs):
            return CompletionResponse(text=next(script))

        def stream_complete(self, prompt, formatted=False, **kwargs):
            text = next(script)
            yield CompletionResponse(text=text, delta=text)

    return Scripted()


def judge():
    """A model name for sayso, or a scripted judge that cites the first sentence and dislikes "probably"."""

    def scripted(prompt):
        entry = {
            "for": [1],
            "against": [],
            "confidence": "high",
            "why": "Scripted.",
            "score": 3 if "probably" in prompt else 9,
        }
        return json.dumps(dict.fromkeys(re.findall(r'^- "(\w+)":', prompt, re.MULTILINE), entry))

    return model_name() or scripted
