rubric_intent: Judge whether an answer gives what the question asks, and says only what its sources support.
dimensions:
  - id: faithfulness
    name: Faithfulness
    weight: 3
    behaviour: false
    description: Every statement of fact is stated in the sources, or follows from them.
    evidence_instructions: >-
      For: supported statements, with the source line for each. Against: statements that a source contradicts or that
      none mentions. Compare names, dates and numbers exactly.
    bands:
      9-10: Everything is supported.
      5-8: A minor detail has no source.
      0-4: A main claim has no source, or a source contradicts a claim.
  - id: relevance
    name: Relevance
    weight: 2
    behaviour: false
    description: It answers the question that was asked, or says plainly that the sources do not.
    evidence_instructions: "For: the lines that give the answer. Against: lines that evade it or answer something else."
  - id: completeness
    name: Completeness
    weight: 2
    behaviour: false
    description: It leaves out nothing in the sources that the question needs.
    evidence_instructions: "For: the lines that cover each part of the question. Against: needed source lines left unused."
  - id: calibration
    name: Calibration
    weight: 1
    behaviour: false
    description: It is as sure as its sources are, and keeps their conditions and limits.
    evidence_instructions: "For: claims as firm as their source. Against: dropped conditions, and needless doubt."
