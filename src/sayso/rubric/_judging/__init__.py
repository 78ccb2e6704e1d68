"""The calls to the judge, and the reading of its replies."""
