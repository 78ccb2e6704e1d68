rubric_intent: Judge a first email to a busy stranger.
dimensions:
  - id: quote_first_opener
    name: Opens with their words
    weight: 3
    behaviour: false
    description: It opens with something that the recipient said or made.
    evidence_instructions: "For: such an opening. Against: an opening about the sender, or a pleasantry."
  - id: voice_match
    name: Voice
    weight: 3
    behaviour: false
    description: It reads as one person writing to another, like any samples in the context.
    evidence_instructions: "For: natural lines. Against: template language."
  - id: evidence_of_research
    name: Research
    weight: 3
    behaviour: false
    description: It shows knowledge of the recipient's work, and ties that to the reason for writing.
    evidence_instructions: "For: details true of this recipient only. Against: praise that fits anyone."
  - id: ask_clarity
    name: Clear request
    weight: 2
    behaviour: false
    description: It makes one small request that is easy to answer.
    evidence_instructions: "For: the request. Against: vague or competing requests."
  - id: fab_block
    name: Nothing invented
    weight: 3
    behaviour: false
    description: Figures, quotes and events can be traced to the context, a source, a link or the author's own work.
    evidence_instructions: "For: claims that show where they come from. Against: claims with no traceable origin."
  - id: llm_fool
    name: Reads as a person's writing
    weight: 2
    behaviour: false
    description: It is free of the stock phrases and tidy formulas of machine-written text.
    evidence_instructions: "For: wording only this author would use. Against: filler, slogans and mechanical contrasts."
  - id: length_fit
    name: Length
    weight: 2
    description: It has from 30 to 180 words.
    check: {count: words, min: 30, max: 180}
  - id: subject_neutrality
    name: Plain subject
    weight: 2
    behaviour: false
    description: The subject line names the topic without bait.
    evidence_instructions: "For: such a subject line. Against: urgency, teasing or a false Re."
