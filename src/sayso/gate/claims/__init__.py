"""The first step: find what a draft asserts. Nothing here looks at evidence."""
