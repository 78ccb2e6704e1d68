"""The real paraphrase-multilingual-MiniLM-L12-v2 as an embedding function.

It is run in numpy, which spares the tests PyTorch. Ollama 0.24 cannot import its tokenizer.
"""

import json
import subprocess
import sys

import numpy as np
from tokenizers import Tokenizer

from tests.support.services import OUTER_ENVIRONMENT, SERVICES, unavailable

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FOLDER, FILES, LAYERS, HEADS = SERVICES / "multilingual", ["model.safetensors", "tokenizer.json"], 12, 12


def download():
    """In another process, because tests block sockets."""
    arguments = f"{REPOSITORY!r}, allow_patterns={FILES}, local_dir={str(FOLDER)!r}"
    fetch = f"import huggingface_hub; huggingface_hub.snapshot_download({arguments})"
    if not all((FOLDER / name).exists() for name in FILES):
        done = subprocess.run([sys.executable, "-c", fetch], env=OUTER_ENVIRONMENT, capture_output=True, text=True)
        if done.returncode:
            unavailable(f"{REPOSITORY} could not be fetched: {done.stderr.strip()[-300:]}")


class Multilingual:
    def __init__(self):
        download()
        data = np.memmap(FOLDER / FILES[0], mode="r")
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        self.weights = {
            name: data[start:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
            for name, entry in json.loads(data[8:start].tobytes()).items()
            if entry.get("dtype") == "F32"
        }
        tokenizer = Tokenizer.from_file(str(FOLDER / FILES[1]))
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()

    def __call__(self, texts):
        return [self.vector(list(self.tokenizer.encode(text).ids)[:128]) for text in texts]

    def vector(self, ids):
        tables = {"word": ids, "position": range(len(ids)), "token_type": [0]}
        x = sum(self.weights[f"embeddings.{name}_embeddings.weight"][list(rows)] for name, rows in tables.items())
        x = self.norm("embeddings", x)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            query, key, value = (
                self.dense(f"{layer}.attention.self.{part}", x).reshape(len(ids), HEADS, -1).swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
            shares = np.exp(scores - scores.max(-1, keepdims=True))
            attended = (shares / shares.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)
            x = self.norm(f"{layer}.attention.output", x + self.dense(f"{layer}.attention.output.dense", attended))
            inner = self.dense(f"{layer}.intermediate.dense", x)
            inner *= (1 + np.tanh(0.7978846 * (inner + 0.044715 * inner**3))) / 2
            x = self.norm(f"{layer}.output", x + self.dense(f"{layer}.output.dense", inner))
        return x.mean(0)

    def dense(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]
