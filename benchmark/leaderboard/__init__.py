"""Ranking the records of stores, and writing the ranking out."""
