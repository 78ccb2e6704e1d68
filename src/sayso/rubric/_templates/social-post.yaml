rubric_intent: Judge whether a short social post is worth a stranger's attention, and is true.
dimensions:
  - id: voice_match
    name: Voice
    weight: 3
    behaviour: false
    description: It sounds like one person, and like any samples of their writing in the context.
    evidence_instructions: "For: lines in that voice. Against: lapses into a brand's voice."
  - id: hook_strength
    name: Opening
    weight: 3
    behaviour: false
    description: The first line gives a concrete reason to read on.
    evidence_instructions: "For: a specific opening. Against: a warm-up, or bait that the post does not repay."
  - id: substance
    name: Substance
    weight: 3
    behaviour: false
    description: The reader leaves with a fact, a result or an idea that they can use.
    evidence_instructions: "For: those lines. Against: lines that could be said of anything."
  - id: readability
    name: Readability
    weight: 2
    behaviour: false
    description: It can be taken in at one reading on a phone.
    evidence_instructions: "For: short, plain lines. Against: jargon and tangled sentences."
  - id: persuasion_rationale
    name: Reasons given
    weight: 2
    hedge: true
    behaviour: false
    description: It persuades by reasons and examples, not by pressure.
    evidence_instructions: "For: the reasons. Against: false urgency and flattery."
  - id: framing_rationale
    name: Framing
    weight: 2
    hedge: true
    behaviour: false
    description: Its angle suits the audience and is fair to the facts.
    evidence_instructions: "For: lines that set that angle. Against: spin."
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
  - id: platform_fit
    name: Platform fit
    weight: 2
    behaviour: false
    description: Its length, layout and tags suit the platform named in the context, or a short feed post.
    evidence_instructions: "For: lines that fit. Against: tag lists, and begging for engagement."
