"""The second step: weigh each statement against the evidence. Loaded only when there is evidence."""
