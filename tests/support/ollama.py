"""A real Ollama for tests and benchmarks, with a tiny chat model and an embedder.

    with OllamaServer() as server:
        sayso.assess(text, model=OllamaModel(server.chat_model, host=server.host), ...)

The models are downloaded and imported once, into the services folder; `python -m tests.support.ollama` does only
that. Each server has a port, a home and a model folder of its own, so any number may run at once.
"""

import atexit
import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.support.services import OUTER_ENVIRONMENT, SERVICES, free_port, unavailable

EXECUTABLE = SERVICES / "ollama" / "bin" / "ollama"
STORE = SERVICES / "ollama-models-1"

# The aliases are the names in the docs' examples. The weights behind them are the tiny models here.
_MODELS = [
    ("HuggingFaceTB/SmolLM2-135M-Instruct", ["merges.txt"], "smollm2-135m", "qwen3"),
    ("sentence-transformers/all-MiniLM-L6-v2", ["vocab.txt", "1_Pooling/*"], "all-minilm-l6", "nomic-embed-text"),
]


class OllamaMissing(RuntimeError):
    """The program is not installed, or its models could not be fetched."""


class OllamaServer:
    """One `ollama serve` on loopback. It keeps its port when started again.

    Args:
        env: Further settings, such as `{"OLLAMA_MAX_QUEUE": "1"}`.
        models: False for a server with no model installed.
    """

    chat_model = _MODELS[0][2]
    embedding_model = _MODELS[1][2]

    def __init__(self, env=None, models=True):
        self.port = free_port()
        self.host = f"http://127.0.0.1:{self.port}"
        self.folder = None
        self._env, self._models = env or {}, models
        self._process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self):
        """Start the server, or start it again after `kill` or `stop`, and wait until it listens."""
        if self._process:
            return self
        if not EXECUTABLE.exists():
            raise OllamaMissing(f"Ollama is not installed at {EXECUTABLE}")
        if self._models:
            prepare_models()
        if not self.folder:
            self.folder = Path(tempfile.mkdtemp(prefix="ollama-run-", dir=SERVICES))
            atexit.register(self.stop)
            if self._models:
                shutil.copytree(STORE, self.folder / "models", copy_function=os.link)
        env = {
            "PATH": os.defpath,
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "OLLAMA_HOST": f"127.0.0.1:{self.port}",
            "OLLAMA_MODELS": str(self.folder / "models"),
            "OLLAMA_NO_CLOUD": "1",
            **self._env,
        }
        log = self.folder / "server.log"
        with log.open("wb") as output:
            # A process group of its own, so that a signal reaches the model runners too, and nothing else.
            self._process = subprocess.Popen(
                [EXECUTABLE, "serve"], env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
            )
        # The log is read instead of the port, because a fixture may start the server while sockets are blocked.
        deadline = time.monotonic() + 120
        while b"inference compute" not in log.read_bytes():
            if self._process.poll() is not None or time.monotonic() > deadline:
                tail = log.read_text(errors="replace")[-2000:]
                self.stop()
                raise RuntimeError(f"Ollama did not start:\n{tail}")
            time.sleep(0.02)
        return self

    def stop(self):
        """End the server and remove its folder."""
        self.kill()
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
            atexit.unregister(self.stop)
            self.folder = None

    def kill(self):
        """End the server and its runners at once, as a crash would."""
        if self._process:
            self._signal(signal.SIGKILL)
            self._process.wait()
            self._process = None

    def pause(self):
        """Freeze the server: connections are accepted, and never answered."""
        self._signal(signal.SIGSTOP)

    def resume(self):
        self._signal(signal.SIGCONT)

    def _signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


def prepare_models():
    """Fill the shared store, unless that is done. One process does it, and the others wait."""
    if STORE.exists():
        return
    with open(SERVICES / "ollama-models.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if STORE.exists():
            return
        # A subprocess, because tests block sockets and put the Hugging Face client offline.
        command = [sys.executable, "-c", "from tests.support.ollama import _import_models; _import_models()"]
        done = subprocess.run(
            command, env=OUTER_ENVIRONMENT, cwd=Path(__file__).parents[2], capture_output=True, text=True
        )
        if done.returncode:
            raise OllamaMissing(f"the test models could not be imported into Ollama: {done.stderr[-500:]}")


def _import_models():
    import ollama
    from huggingface_hub import snapshot_download

    with OllamaServer(models=False) as server:
        client = ollama.Client(server.host, timeout=600, trust_env=False)
        for repository, extra, name, alias in _MODELS:
            folder = Path(
                snapshot_download(
                    repository,
                    allow_patterns=["*.json", "model.safetensors", *extra],
                    ignore_patterns=["onnx/*", "openvino/*"],
                    cache_dir=server.folder / "downloads",
                    token=False,
                )
            )
            paths = [path for path in folder.rglob("*") if path.is_file()]
            files = {path.relative_to(folder).as_posix(): client.create_blob(path) for path in paths}
            # The runner's threads wait for each other by spinning, so on a busy machine one thread is far faster.
            client.create(name, files=files, parameters={"num_thread": 1})
            client.copy(name, alias)
        # On starting, the server deletes the uploaded files that no model uses.
        server.kill()
        server.start()
        server.kill()
        (server.folder / "models").rename(STORE)


def start_or_skip(server):
    """Start a server for a test. Without Ollama the test skips, or fails where every service is required."""
    try:
        return server.start()
    except OllamaMissing as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def ollama_server():
    """A server shared by the whole run. A test that stalls or kills one takes `own_ollama`."""
    server = start_or_skip(OllamaServer())
    yield server
    server.stop()


@pytest.fixture
def own_ollama():
    """A server for one test, with a queue that is easy to overload."""
    server = start_or_skip(OllamaServer({"OLLAMA_MAX_QUEUE": "1"}))
    yield server
    server.stop()


if __name__ == "__main__":
    prepare_models()
