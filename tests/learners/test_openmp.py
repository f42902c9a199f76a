import os
import subprocess
import sys

import pytest

TABLE = """
import numpy as np, polars as pl, forewarn as fw
x = np.random.default_rng(0).normal(size=(200, 2))
table = pl.DataFrame(x).with_columns(y=x[:, 0] + np.arange(200) % 3 > 1)
"""


def run(code):
    return subprocess.run([sys.executable, "-c", TABLE + code], capture_output=True, text=True, timeout=200)


def test_without_openmp_the_remedy_is_named_and_the_other_models_work():
    result = run("""
import ctypes
def refuse(path):
    raise OSError("libgomp.so.1: cannot open shared object file")
ctypes.cdll.LoadLibrary = refuse
fw.train(table, target="y", model="stepwise")
try:
    fw.train(table, target="y")
except fw.InputError as error:
    print(error)
""")
    assert "apt-get install libgomp1" in result.stdout, result.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_openmp_has_run_can_fit_and_predict():
    result = run("""
import os, signal, lightgbm
y = table["y"].to_numpy()
lightgbm.train({"num_threads": 2, "verbosity": -1}, lightgbm.Dataset(x, y), 2)
def accuracy(cv):
    return fw.BoostedClassifier(random_trials=0, guided_trials=0, cv=cv).fit(x, y).score(x, y)
splits = [2, [(np.arange(150), np.arange(150, 200))]]
expected = list(map(accuracy, splits))
if not os.fork():
    signal.alarm(20)
    print(list(map(accuracy, splits)) == expected, flush=True)
    os._exit(0)
os.wait()
""")
    assert result.stdout == "True\n", result.stderr
