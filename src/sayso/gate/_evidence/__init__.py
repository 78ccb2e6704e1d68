"""Reading a run: its calls, their results and their outcomes."""
