# @package _global_
# The first release's methods and models on dyck1, counting and mazes: two depths, five seeds
hydra:
  sweeper:
    params:
      task: dyck1,counting,mazes
      method: >-
        erm,groupdro,vrex,deep_thinking,finetune,replay,ewc,progressive,prospective,
        successor_lm,successor_rpni,successor_adapter,chance,length_parity,symbol_counts
      depth: 3,4
      seed: range(5)
    also:
      # As the first release had it, with the edit rule alone.
      - method: successor
        method.programs: false
      - method: erm
        model: rnn,gru,lstm,transformer,message_passing,conv
      # On mazes it would train stacks of up to 180 blocks.
      - method: oracle
        task: dyck1,counting
