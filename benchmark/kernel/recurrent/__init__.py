"""Training and running one recurrent network."""
