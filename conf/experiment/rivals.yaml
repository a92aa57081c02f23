# @package _global_
# The successor's strongest rivals, each on the tasks that it is known for
hydra:
  sweeper:
    params:
      task: dyck1,anbn,dyck2
      method: erm
      model: stack_rnn
      seed: range(10)
    also:
      - task: dyck2
        tuned: none
      - task: dyck1
        method: finetune,prospective
        seed: range(5)
      - task: counting
        method: erm,finetune,prospective
        model: accumulator
      - task: dyck1,counting
        model: rnn
        model.nonlinearity: relu
        tuned: none
      - task: parity
        model: linear_rnn
        model.negative_eigenvalues: true,false
      - task: parity
        model: delta_net
        model.negative_eigenvalues: true,false
        seed: range(5)
      - task: reverse_bits
        train.restarts: 10
        seed: range(5)
      - task: duplicate
        model: tape_rnn
        seed: range(5)
      - task: dyck1
        method: erm,self_training
        model: lstm
        tuned: none
