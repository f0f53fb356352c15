import signal
import subprocess
import sys

import pytest

import actparse
from actparse import progress
from actparse.cli import bars, console
from actparse.cli.app import COMMANDS
from tests.cli.running import run, start


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "actparse", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_imports_no_heavy_library():
    assert not imported_by("--help") & {"numpy", "pandas", "numba", "scipy", "rich.console"}


def test_parsing_imports_nothing_that_only_fitting_or_drawing_needs(easy_model, takes):
    imported = imported_by("parse", easy_model, takes / "take0.csv")
    assert "numba" in imported
    assert not imported & {"sklearn", "scipy.stats", "matplotlib", "joblib"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command):
    result = run(command, "--help")
    assert (result.status, result.err) == (0, "")
    assert result.out.startswith(f"Usage: actparse {command}")
    assert command in run("--help").out


def test_version():
    assert run("--version").out == f"actparse {actparse.__version__}\n"


@pytest.mark.parametrize(
    "arguments",
    [["dance"], ["fit"], ["parse", "absent.actparse", "absent.csv"], ["score", ".", ""]],
)
def test_bad_input_exits_with_2_and_prints_no_data(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments)
    assert (result.status, result.out) == (2, "")
    assert "Error: " in result.err


def test_a_closed_pipe_is_quiet(easy_model, takes):
    with start("parse", easy_model, takes) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 1


def test_ctrl_c_stops_a_command_without_a_traceback(easy_model):
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with start("track", easy_model, preexec_fn=heed_interrupts) as process:
        process.stdin.write("x,y\n0,0\n")
        process.stdin.flush()
        assert '"frame": 0' in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        assert "Traceback" not in process.stderr.read()


def test_text_is_never_markup_or_an_escape(capsys):
    label = "[red]:smile:[/oops] \x1b]0;title\x07"
    console.show_table([label], [[label]])
    console.error(label)
    out, err = capsys.readouterr()
    spelled = r"[red]:smile:[/oops] \x1b]0;title\x07"
    assert out.count(spelled) == 2
    assert err == f"Error: {spelled}\n"


def test_a_terminal_gets_bars_on_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with bars.progress_bars():
        progress.report("[bold]Sorting", 1, 4)
    out, err = capsys.readouterr()
    assert not out
    assert "[bold]Sorting" in err
    assert "25%" in err


def test_a_log_gets_a_line_now_and_then(capsys, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(bars.time, "monotonic", lambda: clock[0])
    with bars.progress_bars():
        for clock[0] in range(20):
            progress.report("Sorting", clock[0], 20)
    assert capsys.readouterr() == ("", "Sorting: 10%\nSorting: 60%\n")
