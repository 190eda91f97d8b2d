"""Counts: their validation, reduction and splits, and readers for files and containers."""
