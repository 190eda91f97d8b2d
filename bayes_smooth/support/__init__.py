"""Errors, files and wording, which every other part uses."""
