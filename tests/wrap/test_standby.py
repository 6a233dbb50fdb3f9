"""A hook behaves alike, whether the standby does its job or it has to do that itself."""

import os
import sys

import pytest

from tests.support import tools

OPT = r"""#!/bin/sh
read -r line
echo "$line $1 $SETTING ${PWD##*/}"
grep -q wrap.relay /proc/$PPID/cmdline && echo hook >&2 || echo standby >&2
[ "$2" != again ] || echo inner | "$GLOBARGS_WRAP_FOLDER/opt" nested >/dev/null
exit 7
"""
CALL = 'cd sub && echo given | SETTING=set "$GLOBARGS_WRAP_FOLDER/opt" word'
DESCRIPTOR = "${GLOBARGS_WRAP_STANDBY%%:*}"
KILL = "for pid in $(cat /proc/$PPID/task/$PPID/children); do [ $pid = $$ ] || kill -9 $pid; done"


@pytest.fixture
def wrap(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "opt").write_text(OPT)
    (tmp_path / "opt").chmod(0o700)
    variables = {**os.environ, "COMPILER_PATH": str(tmp_path)}
    return lambda *words: tools.cli("wrap", "sh", "-c", *words, cwd=tmp_path, env=variables)


@pytest.mark.parametrize(
    ("words", "workers"),
    [
        ([CALL, "a.hip"], "standby"),
        ([f"{CALL} again", "a.hip"], "standby hook"),
        ([CALL, "all"], "hook"),
        ([f'eval "exec {DESCRIPTOR}<&-"; {CALL}', "a.hip"], "hook"),
        ([f'eval "exec {DESCRIPTOR}</dev/null"; {CALL}', "a.hip"], "hook"),
        ([f"{KILL}; {CALL}", "a.hip"], "hook"),
        ([f"{CALL} {'$(printf %0100000d 0) ' * 4}", "a.hip"], "hook"),
    ],
    ids=["direct", "nested", "build tool", "closed", "reused", "killed", "long command"],
)
def test_the_tool_gets_what_the_compiler_gave(wrap, words, workers):
    done = wrap(*words)
    assert (done.returncode, done.stdout) == (7, b"given word set sub\n")
    assert done.stderr.split() == workers.split()


def test_a_closed_stream_stays_closed(wrap):
    done = wrap(f"{CALL} >&-", "a.hip")
    assert (done.returncode, done.stderr.split()[-1]) == (7, "hook")


def test_the_standby_ends_with_a_launcher_that_is_killed():
    """It holds our pipes, so this would otherwise never return."""
    launch = '"$0" -m globargs wrap sh -c "kill -9 \\$PPID" a.hip; echo $?'
    assert (
        tools.run("timeout", "60", "sh", "-c", f"{{ {launch}; }} | cat", sys.executable) == b"137\n"
    )
