"""Base learners: from a level's data to a network."""
