_target_: peanobench.reporting.loggers.NoLogger
