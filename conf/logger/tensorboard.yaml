_target_: peanobench.reporting.loggers.TensorBoardLogger
