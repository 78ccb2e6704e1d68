"""Run the gate and a rubric over a dataset, and compare two such runs."""
