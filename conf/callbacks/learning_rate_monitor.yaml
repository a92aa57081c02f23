learning_rate_monitor:
  _target_: lightning.pytorch.callbacks.LearningRateMonitor
  logging_interval: step
  _schema_:
    logging_interval: {type: str, choices: [step, epoch], id: false}
