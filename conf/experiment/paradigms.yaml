# @package _global_
# Nine tasks that tell the paradigms apart, by forgetting, transfer, time and a changing rule
hydra:
  sweeper:
    params:
      task: switchboard,long_parity,seasons,drift,modulo,bounded_depth,echo,rotate,repeat
      method: erm,finetune,replay,prospective,successor_edit_rule,chance
      seed: range(10)
    also:
      - task: switchboard
        method: ewc
