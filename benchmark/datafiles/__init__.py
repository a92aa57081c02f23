"""Reading a progression from a user's files."""
