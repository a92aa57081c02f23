_target_: peanobench.reporting.loggers.CsvLogger
