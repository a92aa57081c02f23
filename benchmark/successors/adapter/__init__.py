"""A successor on weights: one low-rank change, applied again and again."""
