# @package _global_
# A first look, in a few minutes: the three main tasks, a method of each paradigm, and five seeds
hydra:
  sweeper:
    params:
      task: dyck1,counting,mazes
      method: erm,replay,prospective,successor,chance
      seed: range(5)
