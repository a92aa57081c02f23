# @package _global_
# The edit rule against ERM on both bracket tasks, with each model, on ten seeds
hydra:
  sweeper:
    params:
      task: dyck1,dyck1_paper
      method: erm,successor_edit_rule
      model: rnn,gru,lstm
      seed: range(10)
