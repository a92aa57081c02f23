# @package _global_
# The fifteen tasks of the Chomsky hierarchy, from lengths 1-40 to 41-500: an RNN and an LSTM
hydra:
  sweeper:
    params:
      task: >-
        even_pairs,parity,cycle_navigation,modular_arithmetic,
        stack_manipulation,reverse_bits,bracket_arithmetic,solve_equation,
        duplicate,missing_duplicate,odds_first,binary_addition,binary_multiplication,square_root,
        bucket_sort
      method: erm
      model: rnn,lstm
      seed: range(10)
    also:
      - method: chance
        model: lstm
