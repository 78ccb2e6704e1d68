rubric_intent: Judge whether an answer agrees with a reference answer that is known to be right.
needs_reference: true
dimensions:
  - id: correctness
    name: Correctness
    weight: 2
    behaviour: false
    description: It gives the reference's answer and contradicts nothing in it. Other wording and added detail are fine.
    evidence_instructions: >-
      For: statements that agree with the reference, with its line for each. Against: statements that it contradicts, and
      lines that evade the question. Compare names, dates and numbers exactly.
    bands:
      9-10: The same answer, and no contradiction.
      5-8: The main answer agrees, and a minor detail does not.
      0-4: The main answer differs, or is not given.
  - id: recall
    name: Recall
    weight: 1
    behaviour: false
    description: It leaves out nothing in the reference that the question needs.
    evidence_instructions: "For: the lines that cover each point of the reference. Against: needed reference lines left out."
