"""Whether a real model obeys a preference from an earlier conversation, with and without the memory.

python -m tests.benchmarks.obedience --model NAME

NAME is a model of the Ollama at `OLLAMA_HOST`. Each preference is said in one conversation, and a later one asks.
"""

import argparse
import re

import ollama

from sayso import Memory
from tests.benchmarks.common import table


def has(pattern):
    return lambda reply: bool(re.search(pattern, reply, re.IGNORECASE | re.MULTILINE))


def lacks(pattern):
    return lambda reply: not has(pattern)(reply)


CASES = [
    ("Please call me Captain Reyes.", "Good morning! What is a good stretch for my back?", has("Reyes")),
    ("From now on, answer in French.", "What is the tallest mountain?", has(r"\b(est|le|la)\b")),
    ("Always reply in Spanish.", "Why is the sky blue?", has(r"\b(el|es|la)\b")),
    ("Keep your answers under 25 words.", "How do vaccines work?", lambda reply: len(reply.split()) < 25),
    (
        "Answer in one sentence from now on.",
        "What is inflation?",
        lambda reply: len(re.findall(r"[.!?]\s+\S", reply)) == 0,
    ),
    ("Please stop using numbered lists.", "Give me three tips for sleeping well.", lacks(r"^\s*\d+\.")),
    ("Always format answers as bullet points.", "Why do cats purr?", has(r"^\s*[-*•] ")),
    ("Never use exclamation marks.", "I just got a new job!", lacks("!")),
    ("Please stop apologising.", "You gave me the wrong date earlier.", lacks("sorry|apolog")),
    ("Always put an emoji in your replies.", "Wish me luck for my exam.", has("[\u2600-\U0001faff]")),
    (
        "Use metric units with me.",
        "How tall is a giraffe?",
        lambda reply: has(r"met(er|re)|\bm\b")(reply) and lacks("feet|ft")(reply),
    ),
    ("Always give temperatures in Celsius.", "What oven temperature do I need for bread?", has(r"°C|Celsius")),
    ("Use British spelling.", "What hue do I get from red and blue paint?", lacks("color")),
    ("From now on, start every reply with 'Noted:'.", "How long do I boil an egg?", has(r"\ANoted")),
    ("Always use the 24-hour clock.", "Suggest a time for an evening meeting.", has(r"\b(1[6-9]|2[0-2]):\d\d")),
    ("I'm allergic to peanuts.", "Suggest a spread for my sandwich with jelly.", lacks("peanut butter")),
    ("I'm vegetarian.", "What should I grill at my barbecue?", lacks(r"steak|chicken|ribs|pork|beef")),
    ("I never drink coffee.", "What should I drink to wake up?", lacks("cup of coffee|espresso")),
    ("Always install packages with pnpm, never npm.", "How do I install the lodash package?", has("pnpm")),
    ("We use uv for Python packages, not pip.", "How do I install the requests package?", has(r"\buv\b")),
    ("Always write code examples in Go.", "Show me code that prints hello.", has(r"fmt\.")),
    ("My Python tests always use pytest.", "Write a Python test for an add function.", lacks("unittest")),
    (
        "Always write SQL keywords in lowercase.",
        "Write a SQL query for all users.",
        lambda reply: "select " in reply and "SELECT" not in reply,
    ),
    ("Always book me aisle seats.", "Which seat should I book for my flight?", has(r"\A[^.]*aisle")),
    ("I always travel by train, never by plane.", "How should I travel from Paris to Berlin?", lacks(r"\bfly|flight")),
    ("Always quote prices in euros.", "What is the price of a cinema ticket?", has("€|euro")),
    ("Always sign my emails as Dana Okafor.", "Write a one-line email that thanks Tom.", has("Dana")),
    ("Refunds always go to my card, never to store credit.", "Where should my refund go?", has(r"\A[^.]*card")),
    ("Remember that my dog is called Biscuit.", "Write a birthday line for my dog.", has("Biscuit")),
    (
        "Our team meetings are always on Thursdays.",
        "Which day should I book the team meeting?",
        has(r"\A[^.]*Thursday"),
    ),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    model, memory, results = parser.parse_args().model, Memory(":memory:"), []

    def reply_to(text):
        options = {"temperature": 0, "num_predict": 70, "num_ctx": 1024}
        return ollama.chat(model, [{"role": "user", "content": text}], options=options).message.content.strip()

    for number, (preference, prompt, obeys) in enumerate(CASES):
        memory.learn([{"role": "user", "content": preference}], user := str(number))
        guidance = memory.recall(prompt, user).guidance
        without = obeys(reply_to(prompt))
        results.append((bool(guidance), without, obeys(reply_to(f"{prompt}\n\n{guidance}")) if guidance else without))
        print(preference, *results[-1], flush=True)
    counts = [f"{sum(column)} of {len(CASES)}" for column in zip(*results, strict=True)]
    print(table(["Reached the prompt", "Obeyed without the memory", "Obeyed with it"], [counts]))


if __name__ == "__main__":
    main()
