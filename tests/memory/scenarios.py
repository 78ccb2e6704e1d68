"""Play a scenario of several conversations into a memory, and see what its guidance holds afterwards."""

from pathlib import Path

FOLDER = Path(__file__).with_name("fixtures") / "scenarios"


def faults_in(scenario, memory):
    """For each probe, the marks that are missing from its guidance, and those that should not be there."""
    user = scenario["name"]
    for conversation in scenario["conversations"]:
        messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(conversation)]
        for end in range(1, len(messages) + 1, 2):
            memory.learn(messages[:end], user)
    faults = []
    for probe in scenario["probes"]:
        guidance = memory.recall(probe["prompt"], user).guidance
        said = "\n".join(line.partition(":")[2] for line in guidance.lower().splitlines()[2:])
        missing = [f"missing: {mark}" for mark in probe.get("shown", ()) if mark.lower() not in said]
        stale = [f"shown: {mark}" for mark in probe.get("hidden", ()) if mark.lower() in said]
        faults.append([*missing, *stale, *(["advice"] if "- Advice:" in guidance else [])])
    return faults
