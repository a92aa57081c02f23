"""Run `peano` or a script in a fork of a process that has done the slow imports already."""

import atexit
import multiprocessing
import os
import runpy
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory
from unittest.mock import patch

from peanobench.config.plugins import _folders_on_path

try:
    PROCESSES = multiprocessing.get_context("forkserver")
    PROCESSES.set_forkserver_preload(["preloaded"])
except ValueError:
    # Windows cannot fork, so there every process starts cold.
    PROCESSES = multiprocessing.get_context("spawn")


def run_warm(arguments, cwd, env, stdin):
    with TemporaryDirectory() as folder:
        process, streams = start_warm(arguments, cwd, env, folder, stdin)
        process.join()
        printed = [path.read_text("utf-8") for path in streams]
    return CompletedProcess(arguments, process.exitcode, *printed)


def start_warm(arguments, cwd, env, folder, stdin=None):
    """The process, and the files in `folder` that have its standard output and error.

    The arguments are those of `peano`, unless the first is a Python file.
    """
    streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
    for path, text in zip(streams, [stdin or "", "", ""], strict=True):
        path.write_bytes(text.encode())
    process = PROCESSES.Process(target=_become_command, args=(arguments, cwd, env, streams))
    # It is given our `sys.path`, but should not see the plugins that other tests have loaded here.
    own_path = [
        each for each in sys.path if _folders_on_path.isdisjoint([Path(each), Path(each).parent])
    ]
    # The first start launches the process to fork from, which finds `preloaded` by PYTHONPATH.
    with patch.dict(os.environ, PYTHONPATH=env["PYTHONPATH"]), patch("sys.path", own_path):
        process.start()
    return process, streams[1:]


def _become_command(arguments, cwd, env, streams):
    os.chdir(cwd)
    # Workers of its own would each import torch again.
    os.environ.update(env, LOKY_MAX_CPU_COUNT="1")
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    with open(0, closefd=False) as sys.stdin:
        try:
            if arguments and arguments[0].endswith(".py"):
                sys.argv = list(arguments)
                runpy.run_path(arguments[0], run_name="__main__")
            else:
                sys.argv = ["peano", *arguments]
                runpy.run_module("peanobench", run_name="__main__")
        finally:
            # A fork skips these, and W&B ends its service in one.
            atexit._run_exitfuncs()
