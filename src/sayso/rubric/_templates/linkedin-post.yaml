rubric_intent: Judge a LinkedIn post as someone who might buy from its author would read it.
dimensions:
  - id: procurement_voice
    name: Voice for a buyer
    weight: 3
    behaviour: false
    description: It speaks soberly of cost, risk and outcome.
    evidence_instructions: "For: lines that help a buying decision. Against: hype and self-congratulation."
  - id: substance
    name: Substance
    weight: 3
    behaviour: false
    description: It gives a specific result or lesson from real work.
    evidence_instructions: "For: those lines. Against: truisms."
  - id: defensibility
    name: Defensibility
    weight: 2
    hedge: true
    behaviour: false
    description: Each claim would survive a question from a customer's lawyer or engineer.
    evidence_instructions: "For: claims with their scope. Against: guarantees and sweeping comparisons."
  - id: fab_block
    name: Nothing invented
    weight: 3
    behaviour: false
    description: Figures, quotes and events can be traced to the context, a source, a link or the author's own work.
    evidence_instructions: "For: claims that show where they come from. Against: claims with no traceable origin."
  - id: llm_fool
    name: Reads as a person's writing
    weight: 3
    behaviour: false
    description: It is free of the stock phrases and tidy formulas of machine-written text.
    evidence_instructions: "For: wording only this author would use. Against: filler, slogans and mechanical contrasts."
  - id: length_fit
    name: Length
    weight: 2
    description: It has from 50 to 400 words.
    check: {count: words, min: 50, max: 400}
  - id: hashtags
    name: Hashtags
    weight: 1
    description: It has at most 5 hashtags.
    check: {count: hashtags, max: 5}
