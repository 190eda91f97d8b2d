"""One solver a family."""
