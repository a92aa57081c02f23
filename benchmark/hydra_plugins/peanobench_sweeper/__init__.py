"""Hydra accepts a sweeper only from a module under hydra_plugins."""
