"""Export and import corrections."""
