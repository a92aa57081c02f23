"""The paper's successor: a language model that writes the next level's transitions."""
