"""Config groups and their schemas. Hydra reads this folder as pkg://peanobench.conf."""
