"""What the command sends to a terminal, and what it leaves behind after a signal."""

import os
import signal
import subprocess
import time

import mercer
import pytest
from shell import MERCER, reported, succeeds

pty = pytest.importorskip("pty")
pytest.importorskip("termios")

OBEYED = "\x1b\x07\x9b\u202e\u2066"
NAME, LABEL, CATEGORY = "x\x1b]0;title\x07", "yes\x9b2J\u202e", "red\x1b[31m\u2066"
FILE = "data\x1b[1m.csv"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{at % 7},{[CATEGORY, 'blue'][at % 3 > 0]},{[LABEL, 'no'][at % 2]}" for at in range(60)
    ]
    (tmp_path / FILE).write_text("\n".join([f"{NAME},colour,label", *rows]), encoding="utf-8")
    succeeds("train", FILE, "--kernel", "linear", "-o", "model")


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    # A dumb terminal gets no progress bar, which has escapes of its own.
    environment = os.environ | {"TERM": "dumb"}
    with subprocess.Popen([*MERCER, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        try:
            while more := os.read(ours, 1 << 16):
                shown += more
        except OSError:  # How Linux says that the other end has closed.
            pass
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", FILE, "--cv", "2", "--test", FILE, "-o", "other\x1b[2J"],
        ["train", FILE, "--label", "absent"],
        ["train", FILE, "--class-weight", "absent=1"],
        ["train", FILE, "--task", "regression"],
        ["train", FILE, "--json"],
        ["train", FILE, "extra\u202e\x9b"],
        ["train", "absent\x1b[2J"],
        ["tune", FILE, "-c", "1", "--kernel", f'rbf["{NAME}"]'],
        ["diagnose", FILE, "--kernel", "linear"],
        ["predict", "model", FILE, "--id", "colour"],
        ["predict", "model", FILE, "--json"],
        ["inspect", "model"],
        ["embed", FILE, "--kernel", "linear"],
    ],
    ids=ascii,
)
def test_a_terminal_is_sent_nothing_to_obey(table, arguments):
    shown = on_a_terminal(*arguments)
    assert "\\u" in shown and not set(shown) & set(OBEYED)


def test_a_table_of_predictions_and_json_stay_exact(table):
    succeeds("predict", "model", FILE, "--id", "colour", "-o", "out.csv")
    with open("out.csv", encoding="utf-8") as written:
        assert CATEGORY in written.read()
    assert reported("inspect", "model")["classes"] == ["no", LABEL]


def test_an_exception_spells_escapes_out():
    with pytest.raises(ValueError, match=r"only one class") as raised:
        mercer.SVC().fit([[0.0], [1.0]], [LABEL, LABEL])
    assert not set(str(raised.value)) & set(OBEYED)


def writing_a_matrix(directory, prefix=()):
    """A command that is part of the way through a long output file."""
    (directory / "rows.svm").write_text("".join(f"1 1:{at / 7}\n" for at in range(8000)))
    (directory / "kept.csv").write_text("as it was")
    line = [*prefix, *MERCER, "gram", "rows.svm", "--threads", "1", "-o", "kept.csv"]
    process = subprocess.Popen(line, cwd=directory, stdout=subprocess.DEVNULL)
    # One is also made, and removed while still empty, to try the directory.
    while not any(size(path) for path in directory.glob(".mercer-*")):
        assert process.poll() is None
        time.sleep(0.01)
    return process


def size(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_temporary_file(name, tmp_path):
    number = getattr(signal, name)
    if name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the tests are running under nohup")
    process = writing_a_matrix(tmp_path)
    process.send_signal(number)
    assert process.wait(10) == (130 if name == "SIGINT" else -number)
    assert sorted(os.listdir(tmp_path)) == ["kept.csv", "rows.svm"]
    assert (tmp_path / "kept.csv").read_text() == "as it was"


def test_under_nohup_a_hangup_is_still_ignored(tmp_path):
    process = writing_a_matrix(tmp_path, ["nohup"])
    process.send_signal(signal.SIGHUP)
    process.terminate()
    assert process.wait(10) == -signal.SIGTERM
