"""Training and running one recurrent network in compiled code, on the CPU."""
