import os
import subprocess
import sys

from training.sources import ROOT

SCRIPT = """
import streamlit as st
from fer_app.server.https import load_streamlit_options

names = "browser.gatherUsageStats", "runner.postScriptGC", "server.port"
print(*map(st.get_option, names))
load_streamlit_options()
print(*map(st.get_option, names))
"""
CACHE_SCRIPT = """
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_cache import populate_hash_if_needed
from fer_app.server.https import load_streamlit_options

for _ in range(2):
    message = ForwardMsg()
    message.delta.new_element.html.body = "x" * 10_000_000
    populate_hash_if_needed(message)
    print(message.metadata.cacheable)
    load_streamlit_options()
"""


def run_outside_checkout(script, tmp_path):
    variables = {"PYTHONPATH": str(ROOT), "HOME": str(tmp_path), "MIEN_PORT": "9000"}
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | variables, text=True
    )
    return output.splitlines()


def test_private_streamlit_loader_applies_options_outside_checkout(tmp_path):
    assert run_outside_checkout(SCRIPT, tmp_path) == ["True True 8501", "False False 9000"]


def test_options_disable_the_browser_message_cache(tmp_path):
    assert run_outside_checkout(CACHE_SCRIPT, tmp_path) == ["True", "False"]
