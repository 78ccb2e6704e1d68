rubric_intent: Judge whether a README gets a new user running, and earns a careful reader's trust.
dimensions:
  - id: conversion_shape
    name: Quick start
    weight: 3
    behaviour: false
    description: The first screen says what it is and whom it is for, then how to install and use it.
    evidence_instructions: "For: those lines. Against: whatever delays them."
  - id: scrutiny_readiness
    name: Ready for scrutiny
    weight: 3
    behaviour: false
    description: It states its requirements, limits and maturity.
    evidence_instructions: "For: those statements. Against: claims that an expert would challenge at once."
  - id: evidence_grounding
    name: Grounded claims
    weight: 3
    behaviour: false
    description: Claims of speed or quality come with a figure and a way to reproduce it.
    evidence_instructions: "For: measured or demonstrated claims. Against: bare superlatives."
  - id: anti_academic
    name: Plain language
    weight: 2
    behaviour: false
    description: It explains by example, in a user's words.
    evidence_instructions: "For: examples. Against: theory and undefined terms."
  - id: voice_consistency
    name: One voice
    weight: 2
    behaviour: false
    description: Tone and terms stay the same throughout.
    evidence_instructions: "For: typical lines. Against: shifts of tone, and two names for one thing."
  - id: doc_surface_separation
    name: Right content
    weight: 2
    behaviour: false
    description: Reference, history and notes for contributors are linked to, not included.
    evidence_instructions: "For: pointers to other pages. Against: material that belongs there."
  - id: link_integrity
    name: Links look sound
    weight: 1
    behaviour: false
    description: Links are labelled and well formed. They are not fetched.
    evidence_instructions: "For: such links. Against: placeholders, empty links and local paths."
