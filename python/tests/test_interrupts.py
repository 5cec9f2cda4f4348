"""Ctrl-C, and the interpreter's exit while other threads are in the package. Each test runs a program of its own."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

START = """
import os, signal, sys, threading, time
import numpy as np
import wsm5

# A shell starts its background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def step_for_ever():
    values = dict(th=290, q=0.02, qc=0, qi=0, qr=0, qs=0, pii=1, den=1, p=9e4, delz=100)
    arrays, scheme = {name: np.full((40, 64), float(value)) for name, value in values.items()}, wsm5.Scheme()
    while True:
        scheme.step(1, level_axis=0, **arrays)

def run_for_days(case):
    return wsm5.run(case, steps=2_000_000_000, history=0)

def press_ctrl_c(times):
    "Each time after some work, which is measured in processor time because the machine may be busy."
    def press():
        for _ in range(times):
            start = time.process_time()
            while time.process_time() < start + 0.4:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=press, daemon=True).start()

class Slow:
    "Keeps the shutdown going until the other threads have asked for the GIL."
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

sys.modules["slow"] = Slow()
log = open("log.txt", "w")
log.write("kept")
"""


def run_program(folder: Path, program: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", START + program]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("work", ["step_for_ever", "lambda case=wsm5.case('warm1'): run_for_days(case)"])
def test_the_interpreter_exits_while_daemon_threads_work(work: str, tmp_path: Path) -> None:
    program = f"for _ in range(3): threading.Thread(target={work}, daemon=True).start()\ntime.sleep(0.5)"
    done = run_program(tmp_path, program)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "log.txt").read_text() == "kept"


def test_a_forked_child_does_not_wait_for_its_parents_threads(tmp_path: Path) -> None:
    program = """
threading.Thread(target=step_for_ever, daemon=True).start()
time.sleep(0.1)
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
"""
    assert run_program(tmp_path, program).returncode == 0


def test_ctrl_c_stops_a_lazy_chunk_and_not_the_next_one(tmp_path: Path) -> None:
    program = """
case = wsm5.case("warm1").expand_dims(member=2).chunk(member=1)
wsm5.run(case, steps=1).compute()
lazy = run_for_days(case).precipitation
try:
    press_ctrl_c(1)
    lazy.compute()
except KeyboardInterrupt:
    print(wsm5.run(case, steps=3000).precipitation.values.all())
"""
    done = run_program(tmp_path, program)
    assert (done.returncode, done.stdout, done.stderr) == (0, "True\n", "")


def test_a_second_ctrl_c_ends_a_program_that_waits_for_its_thread(tmp_path: Path) -> None:
    program = """
worker = threading.Thread(target=run_for_days, args=[wsm5.case("warm1")])
worker.start()
press_ctrl_c(2)
time.sleep(60)
"""
    done = run_program(tmp_path, program)
    assert done.returncode == -signal.SIGINT, done.stderr
    assert (tmp_path / "log.txt").read_text() == "kept"
