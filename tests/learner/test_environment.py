"""Threads, forks, read-only installations, Ctrl-C and terminals."""

import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import fastgm
from tests.learner.processes import command, environment, run
from tests.learner.samples import KINDS, answers, assert_identical, fit, planted_classes

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and terminals")


def test_two_threads_fit_and_share_a_model():
    samples = [planted_classes(1, 150, 20, "tree", seed)[0] for seed in (0, 1)]
    shared, barrier = fit("model", samples[0]), threading.Barrier(2)

    def work(graphs, wait=barrier.wait):
        wait()
        return answers(shared, graphs), answers(fit("model", graphs, n_jobs=2), graphs)

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(work, samples))
    for graphs, found in zip(samples, together, strict=True):
        for one, alone in zip(found, work(graphs, wait=lambda: None), strict=True):
            assert_identical(one, alone)


@posix_only
def test_a_forked_child_uses_threads_after_its_parent_has():
    code = """
        import multiprocessing
        from tests.learner.samples import answers, assert_identical, fit, planted_classes

        def work(n_jobs):
            graphs, _ = planted_classes(1, 150, 20)
            return answers(fit("model", graphs, n_jobs=n_jobs), graphs)

        expected = work(2)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_identical(pool.apply_async(work, [2]).get(120), expected)
        assert_identical(work(2), expected)
    """
    run(command(code))


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    # Permissions do not bind root, but nobody can make a folder where a file stands.
    package, blocked = tmp_path / "fastgm", tmp_path / "file"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(fastgm.__file__).parent, package, ignore=ignore)
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    blocked.touch()
    before = sorted(tmp_path.rglob("*"))
    code = """
        import fastgm
        path = fastgm.Graph(3, [(0, 1), (1, 2)], [1.0, 2.0])
        print(fastgm.__file__, fastgm.GraphModel().fit([path] * 3).n_nodes_)
    """
    folders = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": None}
    done = run(command(code), tmp_path, PYTHONPATH=tmp_path, **folders)
    assert (done.stdout, done.stderr) == (f"{package / '__init__.py'} 3\n", "")
    assert sorted(tmp_path.rglob("*")) == before


def test_importing_compiles_nothing(tmp_path):
    code = """
        import importlib, pkgutil, sys
        import fastgm
        assert "numba" not in sys.modules
        from numba.core import event
        with event.install_recorder("numba:compile") as recorder:
            for module in pkgutil.walk_packages(fastgm.__path__, "fastgm."):
                if not module.name.endswith("__main__"):
                    importlib.import_module(module.name)
        assert not recorder.buffer
    """
    run(command(code), NUMBA_CACHE_DIR=tmp_path)


@posix_only
def test_ctrl_c_ends_a_long_fit_and_leaves_the_process_usable():
    code = """
        import signal
        from tests.learner.samples import KINDS, fit, planted_classes
        signal.signal(signal.SIGINT, signal.default_int_handler)
        small, large = planted_classes()[0], planted_classes(2, 50, 150, "tree")[0] * 100
        for kind in KINDS:
            before = fit(kind, small).score_samples(small)
            try:
                print("fitting", flush=True)
                fit(kind, large, n_jobs=2)
            except KeyboardInterrupt:
                print("stopped", flush=True)
            assert (fit(kind, small).score_samples(small) == before).all()
    """
    with subprocess.Popen(
        command(code), env=environment(), stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            for _ in KINDS:
                assert child.stdout.readline() == "fitting\n"
                time.sleep(1)
                child.send_signal(signal.SIGINT)
                deadline = threading.Timer(20, child.kill)
                deadline.start()
                answer = child.stdout.readline()
                deadline.cancel()
                assert answer == "stopped\n"
            assert child.wait(120) == 0
        finally:
            child.kill()


@pytest.mark.parametrize("verbose", ["auto", False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_off_a_terminal_only_verbose_shows_a_bar(kind, verbose, capfd, fast_clock):
    fit(kind, planted_classes()[0], verbose=verbose)
    out, err = capfd.readouterr()
    assert out == ""
    assert "Fitting" in err if verbose is True else err == ""


@posix_only
@pytest.mark.parametrize("verbose", ["auto", False])
@pytest.mark.parametrize("kind", KINDS)
def test_on_a_terminal_a_long_fit_shows_a_bar(kind, verbose, monkeypatch, fast_clock):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = bytearray()

    def watch():
        with suppress(OSError):  # how Linux reports that the other end has closed
            while text := os.read(screen, 4096):
                shown.extend(text)

    watcher = threading.Thread(target=watch)
    watcher.start()
    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stream)
        fit(kind, planted_classes()[0], verbose=verbose)
    watcher.join()
    os.close(screen)
    assert b"Fitting" in shown if verbose else not shown


@pytest.fixture
def fast_clock(monkeypatch):
    """Make every fit look long to the progress bar."""
    monkeypatch.setattr("tqdm.std.time", lambda: time.perf_counter() * 1e5)
