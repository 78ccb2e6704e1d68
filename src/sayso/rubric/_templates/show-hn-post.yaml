rubric_intent: Judge a Show HN post as a sceptical programmer would read it.
dimensions:
  - id: substance
    name: Substance
    weight: 3
    behaviour: false
    description: It says what was built, how it works, and how it differs from what exists.
    evidence_instructions: "For: technical specifics. Against: benefits with no mechanism."
  - id: hook_strength
    name: Opening
    weight: 3
    behaviour: false
    description: The title and first line say plainly what the thing does.
    evidence_instructions: "For: a direct opening. Against: a slogan or a long backstory."
  - id: voice_match
    name: Voice
    weight: 2
    behaviour: false
    description: It reads as a builder talking to peers.
    evidence_instructions: "For: plain first-person lines. Against: sales language."
  - id: fab_block
    name: Nothing invented
    weight: 3
    behaviour: false
    description: Figures, quotes and events can be traced to the context, a source, a link or the author's own work.
    evidence_instructions: "For: claims that show where they come from. Against: claims with no traceable origin."
  - id: hedge_discipline
    name: Honest limits
    weight: 2
    behaviour: false
    description: It states its real limits once, and is otherwise direct.
    evidence_instructions: "For: named limits. Against: overclaims, and qualifiers on everything."
  - id: llm_fool
    name: Reads as a person's writing
    weight: 2
    behaviour: false
    description: It is free of the stock phrases and tidy formulas of machine-written text.
    evidence_instructions: "For: wording only this author would use. Against: filler, slogans and mechanical contrasts."
  - id: length_fit
    name: Length
    weight: 1
    description: It has from 60 to 500 words.
    check: {count: words, min: 60, max: 500}
  - id: cta_clarity
    name: Clear invitation
    weight: 1
    behaviour: false
    description: It says how to try the thing, and what feedback would help.
    evidence_instructions: "For: those lines. Against: sign-up walls and requests for votes."
