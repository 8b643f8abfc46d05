import inspect
import subprocess
import sys
from importlib import import_module

import pytest

from fer_app.cli.arguments import create_parser
from fer_core import __version__

HELP_SCRIPT = """
import sys
from fer_app.cli.main import main
assert main(["--help"]) == 0
print(*sys.modules, file=sys.stderr)
"""
COMMAND_LINES = [
    *("analyze a b", "compare a b", "train a", "evaluate a", "records export"),
    *("serve", "invite", "password", "setup", "bench"),
]


@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_options_match_the_handler_signature(command_line):
    options = vars(create_parser().parse_args(command_line.split()))
    module_name, function_name = options.pop("handler").split(".")
    handler = getattr(import_module(f"fer_app.cli.commands.{module_name}"), function_name)
    assert set(options) == set(inspect.signature(handler).parameters)


@pytest.mark.parametrize("arguments", [[], ["records"], ["analyze"], ["analyze", "a", "--x"]])
def test_usage_error_exits_with_status_2(mien, arguments):
    assert mien(*arguments, status=2).err.startswith("usage: mien")


def test_version_is_printed(mien):
    assert mien("--version").out == f"mien {__version__}\n"


def test_help_imports_no_slow_module():
    process = subprocess.run(
        [sys.executable, "-c", HELP_SCRIPT], capture_output=True, text=True, check=True
    )
    assert "analyze" in process.stdout
    assert not {"fer_core", "shutil"} & set(process.stderr.split())
