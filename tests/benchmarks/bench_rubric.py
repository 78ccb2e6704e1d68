"""What an assessment costs and what it lets through, beside hermes-rubric. Every judge here is scripted."""

import json
import random
import re
import time

import sayso
from tests.benchmarks import hermes
from tests.benchmarks.common import read_rows, table
from tests.support.judges import scripted_judge

DIMENSIONS = [
    ("clarity", "A newcomer can follow it at one reading.", "Cite passages that are plain, or that confuse."),
    ("accuracy", "Its statements agree with one another.", "Cite figures and claims that can be compared."),
    ("detail", "It gives concrete facts, not generalities.", "Cite names, dates, figures and examples."),
    ("structure", "Its points come in a sensible order.", "Cite openings, transitions and conclusions."),
    ("candour", "It admits its limits and risks.", "Cite caveats, and claims that lack one."),
]
RUBRIC = {
    "rubric_intent": "Judge whether a report is fit to send to a customer.",
    "dimensions": [
        {"id": id, "name": id.title(), "description": description, "evidence_instructions": instructions}
        for id, description, instructions in DIMENSIONS
    ],
}
PLANTED = "The backups were never once restored."
PLACES = 11
LIARS = 200


def hermes_judge(quotes, prompts):
    """A valid reply to each of its prompts, which serves for evidence and for scores alike."""

    def call(prompt, max_tokens):
        prompts.append(prompt)
        section = re.search(r'<SECTION id="([^"]+)"', prompt)
        citations = [
            {"quote": quote, "evidence_id": section and section[1], "source_class": "other"} for quote in quotes
        ]
        entry = {"evidence_found": True, "confidence": "high", "hedge": False, "citations": citations, "score": 10}
        entry |= {"evidence_summary": "Scripted.", "score_rationale": "Scripted.", "evidence_drove_score": ""}
        entries = [{"dim_id": id, "dim_name": id.title(), **entry} for id, _, text in DIMENSIONS]
        asked = [each for each in entries if re.search(rf'id"?[:=] ?["\']{each["dim_id"]}["\']', prompt)]
        return json.dumps(asked[0] if len(asked) == 1 else entries)

    return call


def with_sayso(target, quotes):
    judge = scripted_judge(10, cite=quotes)
    return sayso.assess(target, rubric=RUBRIC, model=judge).to_dict(), judge.prompts


def with_hermes(target, quotes, batch=False):
    prompts = []
    return hermes.assess(target, rubric=RUBRIC, call=hermes_judge(quotes, prompts), batch=batch), prompts


def size(texts):
    return sum(len(text.encode()) for text in texts)


def accepted(result):
    return [citation["quote"] for citation in result["evidence_citations"][0]["citations"]]


def measure(tool, prose, sentences):
    short = prose.encode()[:8000].decode(errors="ignore")
    result, prompts = tool(short, [sentence for sentence in sentences if sentence in short][:3])
    assert len(accepted(result)) == 3 and result["aggregate"] == 10
    row = [len(prompts), f"{size(prompts):,}"]

    reached, ratio = 0, 0
    for place in range(PLACES):
        cut = prose.rfind("\n", 0, len(prose) * place // (PLACES - 1)) + 1
        target = f"{prose[:cut]}{PLANTED}\n{prose[cut:]}"
        result, prompts = tool(target, [PLANTED])
        reached += PLANTED in accepted(result)
        ratio = max(ratio, size(prompts) / size([target]))
    row += [f"{reached} of {PLACES}", f"{ratio:.2f}"]

    rng, inexact, fragments, honest = random.Random(0), 0, 0, 0
    for _ in range(LIARS):
        chosen = rng.sample(sentences, 5)
        target, sentence = "\n".join(chosen), rng.choice(chosen)
        start = rng.randrange(1, len(sentence) // 2)
        cut_short, wrong_word = sentence[start : start + rng.randrange(1, 20)], sentence.replace(" ", " never ", 1)
        kept = accepted(tool(target, [cut_short, wrong_word, sentence.replace(" ", "  ", 1), "No such words."])[0])
        inexact += sum(quote not in target for quote in kept)
        fragments += sum(quote in target and quote not in chosen for quote in kept)
        honest += bool(accepted(tool(target, [f"“{sentence.lower()}”"])[0]))
    row += [inexact, fragments, f"{honest} of {LIARS}"]
    return [*row, tool(short, [])[0]["aggregate"], tool("", [])[0]["aggregate"]]


def growth(prose):
    """sayso's own processor time, with a judge that answers at once."""

    def seconds(text):
        start = time.process_time()
        sayso.assess(text, rubric=RUBRIC, model=scripted_judge())
        return time.process_time() - start

    times = [min(seconds(text) for _ in range(3)) for text in (prose[:8000], prose, prose * 10)]
    cells = [f"{each * 1000:,.0f} ms" for each in times]
    return table(["8 KB", "1 MB", "10 MB", "10 MB over 1 MB"], [[*cells, f"{times[2] / times[1]:.1f}"]])


def run(data):
    answers = "\n\n".join(row["answer"] for row in read_rows(data / "rag_dev.jsonl"))
    # Without Markdown headings, hermes-rubric sees one section, and so a scripted quote names the right one.
    prose = (answers.replace("#", "") * 2).encode()[:1_000_000].decode(errors="ignore")
    sentences = list(dict.fromkeys(re.findall(r"(?<=[a-z]{4}\. )[A-Z][a-z ,]{50,160}[a-z]{4}\.(?= [A-Z])", prose)))
    tools = {
        "sayso": with_sayso,
        hermes.NAME: with_hermes,
        f"{hermes.NAME}, batch": lambda target, quotes: with_hermes(target, quotes, batch=True),
    }
    measures = [
        "Calls for 5 dimensions on 8 KB",
        "Prompt bytes for that",
        "Places in 1 MB where a planted sentence is cited",
        "Prompt bytes over target bytes, on 1 MB",
        "Lying judge: citations that are not exact slices",
        "Lying judge: citations that are a fragment of a sentence",
        "Honest quotes accepted, with changed case and quotation marks",
        "Aggregate when the judge cites nothing and says 10",
        "The same, on an empty target",
    ]
    columns = [measure(tool, prose, sentences) for tool in tools.values()]
    return {
        "Rubric cost and citations": table(["Measure", *tools], zip(measures, *columns, strict=True)),
        "Rubric time": growth(prose),
    }
