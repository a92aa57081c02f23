# @package _global_
# Learned programs on the Chomsky hierarchy, on sequences to level 500, and on changing rules
hydra:
  sweeper:
    params:
      task: >-
        even_pairs,parity,cycle_navigation,modular_arithmetic,
        stack_manipulation,reverse_bits,bracket_arithmetic,solve_equation,
        duplicate,missing_duplicate,odds_first,binary_addition,binary_multiplication,square_root,
        bucket_sort
      method: program
      seed: range(5)
    also:
      - task: reverse,addition
        method: successor
        horizon: 500
        seed: range(10)
      - task: addition
        task.base: 10
        method: successor
        horizon: 500
        seed: range(10)
      - task: modulo,bounded_depth,echo,rotate,repeat,seasons,drift
        method: successor_program
        seed: range(10)
      - task: modulo,bounded_depth,echo,rotate,repeat
        seed: range(3)
      - task: modulo,bounded_depth,echo,rotate,repeat
        method: successor_program
        method.step: differences
      - task: reverse,addition,modulo,bounded_depth,echo,rotate,repeat
        method: successor_program
        method.networks: false,true
        seed: range(3)
      - task: dyck1,dyck1_paper,counting,anbn,dyck2,binary,decoy
        method: successor
        seed: range(10)
      - task: solve_equation,binary_multiplication,square_root
        method: successor,successor_program
        seed: 0
