"""Reading and writing files: users' data, words, mazes, automata and stored states."""
