"""Figures of single results, which the report and `Result.plot` both use."""
