"""The peano command."""
