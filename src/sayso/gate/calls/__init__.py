"""What a tool call does, and how it ended. Nothing here looks at a draft."""
