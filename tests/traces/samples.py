"""Small recorded traces, for the tests that run without any SDK. `python -m tests.traces.samples` records them again.

Each holds two turns: a true answer, and then a false one.
"""

import gzip
import json
import re
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
# By name: the tracer and the app.
SAMPLES = {
    "langsmith": ("langsmith", "langchain-agent"),
    "langfuse": ("langfuse", "langchain-agent"),
    "langfuse-llamaindex": ("langfuse", "llamaindex-agent"),
    "openinference": ("openinference", "langchain-agent"),
    "openinference-llamaindex": ("openinference", "llamaindex-agent"),
    "genai": ("genai", "langchain-agent"),
    "checkpoints": ("checkpoints", "langchain-agent"),
}
TRACES = [name for name in SAMPLES if name != "checkpoints"]
FALSE_CLAIM = "I cancelled order B-2002"
ID = re.compile(rb'"[0-9a-f]{6}(?=(?:[0-9a-f]{10}|[0-9a-f]{26}|[0-9a-f-]{30})")')


def content(name):
    return gzip.decompress((HERE / "fixtures" / f"{name}.gz").read_bytes())


def rows(name):
    return [json.loads(line) for line in content(name).splitlines()]


def varied(data, copy):
    """Other orders, amounts and threads of the same lengths, so that neither de-duplication nor a cache helps."""
    changes = {b"1001": 1000 + copy, b"2002": 9999 - copy}
    data = re.sub(rb"(?<=[AB]-)(?:1001|2002)", lambda number: b"%d" % changes[number[0]], data)
    return re.sub(rb"thread-\d{5}", b"thread-%05d" % copy, data.replace(b"41.5", b"%d.5" % (10 + copy % 90)))


def spans(path, sample, traces, padding=0):
    """Write a file of this many traces, copied from a sample, with about this many more bytes in each tool result."""
    notes = b"".join(b". Parcel %d of the order was handled at the northern depot" % at for at in range(padding // 57))
    padded = re.sub(rb'(?:refunded|Please try again)(?=\\"|\.")', lambda end: end[0] + notes, content(sample))
    pieces = ID.split(padded)
    with path.open("wb") as file:
        for copy in range(traces // 2):
            file.write(varied((b'"%06x' % copy).join(pieces), copy))
    return path


if __name__ == "__main__":
    from tests.traces.record import record

    (HERE / "fixtures").mkdir(exist_ok=True)
    for name, (tracer, app) in SAMPLES.items():
        with tempfile.TemporaryDirectory() as folder:
            record(tracer, Path(folder), [app])
            data = Path(folder, f"{app}.bare.{'sqlite' if tracer == 'checkpoints' else 'jsonl'}").read_bytes()
        # Tracebacks and the platform's name would tell of the machine.
        data = re.sub(rb'(File \\+")/[^"]*/', rb"\1", re.sub(rb'"platform":"[^"]*"', b'"platform":"Linux"', data))
        (HERE / "fixtures" / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))
