"""Entry point of ``mien``. A command's implementation is imported only when it runs."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from fer_app.cli.arguments import create_parser

_EXIT_INTERRUPTED, _EXIT_BROKEN_PIPE = 130, 141


def _run_handler(handler: str, **options: object) -> int:
    from fer_app.runtime.warning_filters import ignore_expected_warnings
    from fer_core.common.errors import MienError

    ignore_expected_warnings()
    module_name, function_name = handler.split(".")
    try:
        module = import_module(f"fer_app.cli.commands.{module_name}")
        return int(getattr(module, function_name)(**options) or 0)
    except MienError as error:
        print(f"mien: {error}", file=sys.stderr)
        return 1


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one ``mien`` command.

    Parameters
    ----------
    arguments : sequence of str, optional
        Command-line arguments without the program name. Defaults to ``sys.argv[1:]``.

    Returns
    -------
    int
        Exit status: 0 for success, 1 for a failure, 2 for a usage error, 130 after an interrupt
        and 141 after a broken pipe.
    """
    # Mien parallelizes over faces and viewers; the libraries' own thread pools only busy-wait.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return _run_handler(**vars(create_parser().parse_args(arguments)))
    except SystemExit as request:  # after --help, --version or a usage error
        return int(request.code or 0)
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_BROKEN_PIPE
