"""From Hydra's configs to checked settings, and from settings to objects."""
