"""peano run: the Hydra application."""

import os
import sys

import hydra

from peanobench.conf import schema
from peanobench.config.catalogue import CONFIG_MODULE, CONFIG_NAME
from peanobench.config.explain import config_errors_as_bad_input
from peanobench.sweep.job import run_job


def main(arguments: list[str]) -> None:
    schema.register()
    # Hydra reads sys.argv, and unless told otherwise reports errors itself and exits with 1.
    sys.argv = ["peano run", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    application = hydra.main(f"pkg://{CONFIG_MODULE}", CONFIG_NAME, version_base="1.3")(run_job)
    with config_errors_as_bad_input():
        application()
