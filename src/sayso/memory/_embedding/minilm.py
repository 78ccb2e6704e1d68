"""The in-process embedder: a sentence-transformers model in ONNX form, by default all-MiniLM-L6-v2."""

from __future__ import annotations

import os
import threading
import time
from concurrent import futures
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso._threads import in_thread
from sayso.memory._forks import ForkSafe
from sayso.memory._records import EmbedderError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MAX_TOKENS = 128
# Time grows with each token, and the middle of a long prompt is mostly pasted text that dilutes the request.
MAX_PROMPT_TOKENS = 48
RETRY_SECONDS = 30.0
HOW_TO_FETCH = "Run `sayso memory reindex` once with a network, or name a local model folder as the embedder."


def hub_cache() -> Path:
    """Hugging Face's cache folder. Importing its client only to ask would double the start-up time."""
    env = os.environ.get
    home = env("HF_HOME") or os.path.join(env("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = env("HF_HUB_CACHE") or env("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return Path(os.path.expandvars(os.path.expanduser(cache)))


def model_file(folder: Path) -> Path | None:
    """The model in a folder, if the folder holds all that is needed."""
    if not os.path.isfile(folder / "tokenizer.json"):
        return None
    return next((folder / name for name in MODEL_FILES if os.path.isfile(folder / name)), None)


def _fetch(cache: Path) -> None:
    import huggingface_hub as hub

    # A download retries for a long while. One short request first shows whether there is a network at all.
    hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, "tokenizer.json", revision=REVISION), token=False, timeout=3)
    for name in (MODEL_FILES[0], "tokenizer.json"):
        hub.hf_hub_download(REPOSITORY, name, revision=REVISION, cache_dir=cache, token=False, etag_timeout=10)


class OnnxModel:
    """A loaded model, with mean pooling."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
            tokenizer.padding = tokenizer.truncation = None
            tokenizer = tokenizer.compile()
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
        self._tokenizer = tokenizer
        options = onnxruntime.SessionOptions()
        # A second thread is faster, but competes with the host's own work, and a forked child then hangs at exit.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(str(model_file(folder)), options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def texts(self, texts: list[str]) -> list[NDArray[np.float32]]:
        """The vector of each stored text's start."""
        # One at a time: a quantised model scales by the whole batch, so a text's vector would depend on its company.
        return [self._embed(text, MAX_TOKENS - 1, 1) for text in texts]

    def prompts(self, texts: list[str]) -> list[NDArray[np.float32]]:
        """The vector of each prompt's two ends."""
        return [self._embed(text, MAX_PROMPT_TOKENS // 2, MAX_PROMPT_TOKENS // 2) for text in texts]

    def _embed(self, text: str, head: int, tail: int) -> NDArray[np.float32]:
        tokens = list(self._tokenizer.encode(text).ids)
        del tokens[head:-tail]
        ids = np.array([tokens], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return np.asarray(output.mean(axis=0) if output.ndim == 2 else output, dtype=np.float32)


class Models(ForkSafe):
    """The models of this process, and the one download. Every `Memory` shares them."""

    def __init__(self) -> None:
        self._loaded: dict[Path, OnnxModel] = {}
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._downloads: dict[Path, tuple[futures.Future[None], float, str]] = {}

    def load(self, folder: Path) -> OnnxModel:
        with self._lock:
            if folder not in self._loaded:
                try:
                    self._loaded[folder] = OnnxModel(folder)
                except Exception as error:
                    raise EmbedderError(f"The model in {folder} cannot be loaded: {error}") from error
            return self._loaded[folder]

    def default(self, *, download: bool, wait: bool, insist: bool) -> OnnxModel:
        """The default model. After a failed download only a caller who insists waits for another."""
        cache = hub_cache()
        folder = cache / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION
        if folder in self._loaded or model_file(folder):
            return self.load(folder)
        if not download or os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
            raise EmbedderError(f"The embedding model is not on this machine, and downloads are off. {HOW_TO_FETCH}")
        with self._lock:
            future, started, fault = self._downloads.get(cache, (None, 0.0, ""))
            if future and future.done():
                fault = str(future.exception() or "")
            if not future or (future.done() and (insist or time.monotonic() - started > RETRY_SECONDS)):
                future, started = in_thread(lambda: _fetch(cache)), time.monotonic()
            self._downloads[cache] = future, started, fault
        if insist or (wait and not fault):
            # Later callers share the first one's deadline, so a stalled download is waited for once.
            futures.wait([future], None if insist else max(0.0, started + 60 - time.monotonic()))
        if future.done():
            if not (error := future.exception()):
                return self.load(folder)
            fault = str(error) or type(error).__name__
        if fault:
            raise EmbedderError(f"The embedding model could not be downloaded ({fault}). {HOW_TO_FETCH}")
        raise EmbedderError("The embedding model is still being downloaded.")


MODELS = Models()
