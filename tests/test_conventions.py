"""Project-wide conventions that ruff and import-linter cannot check."""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE_DIRECTORIES = ("fer_core", "fer_app", "pages", "training", "benchmarks")
# Documented API, and methods that a library's protocol requires.
SINGLE_WORD_NAMES = {
    "analyze",
    "stream",
    "frames",
    "main",
    "fit",
    "predict",
    "transform",
    "forward",
    "close",
    "receive",
    "send",
}
IMPORT_SCRIPT = """
import atexit, importlib, pkgutil, sys, threading, warnings
import av, cv2, pandas, plotly.graph_objects, sklearn.ensemble, streamlit
from PIL import Image

def get_process_state():
    return threading.active_count(), Image.MAX_IMAGE_PIXELS, "HEIF" in Image.OPEN

def reject_own_call(function):
    def wrapper(*arguments, **options):
        caller = sys._getframe(1).f_globals["__name__"]
        assert not caller.startswith("fer_"), f"{caller} calls {function.__name__}"
        return function(*arguments, **options)
    return wrapper

warnings.filterwarnings = reject_own_call(warnings.filterwarnings)
warnings.simplefilter = reject_own_call(warnings.simplefilter)
atexit.register = reject_own_call(atexit.register)
streamlit.components.v2.component = reject_own_call(streamlit.components.v2.component)
expected = get_process_state()
for package in ("fer_core", "fer_app"):
    for module in pkgutil.walk_packages([package], f"{package}."):
        if module.name != "fer_app.__main__":
            importlib.import_module(module.name)
            assert get_process_state() == expected, module.name
"""


def parse_modules(*directories):
    for directory in directories:
        for path in sorted((ROOT / directory).rglob("*.py")):
            yield path.relative_to(ROOT), ast.parse(path.read_text())


def is_noun(function):
    """Properties and fixtures are named after their value."""
    return any(
        re.search("property|setter|fixture", ast.unparse(d)) for d in function.decorator_list
    )


def list_public_functions(parent):
    for node in parent.body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield from list_public_functions(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name[0] != "_":
            yield node


def test_public_functions_document_their_parameters():
    undocumented = [
        f"{path}:{function.lineno} {function.name}"
        for path, module in parse_modules(*SOURCE_DIRECTORIES)
        for function in list_public_functions(module)
        if {n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)} - {"self", "cls"}
        and "override" not in map(ast.unparse, function.decorator_list)
        and "Parameters\n---" not in (ast.get_docstring(function) or "")
    ]
    assert undocumented == []


def test_function_names_have_several_words():
    single_word_names = [
        f"{path}:{node.lineno} {node.name}"
        for path, module in parse_modules(*SOURCE_DIRECTORIES, "tests")
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and not node.name.startswith("__")
        and "_" not in node.name.strip("_")
        and node.name not in SINGLE_WORD_NAMES
        and not is_noun(node)
        and "override" not in map(ast.unparse, node.decorator_list)
    ]
    assert single_word_names == []


def test_imports_have_no_side_effects():
    process = subprocess.run(
        [sys.executable, "-c", IMPORT_SCRIPT], cwd=ROOT, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
