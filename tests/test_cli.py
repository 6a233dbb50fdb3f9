import json
import os
import stat
import subprocess
import sys
from itertools import product

import pytest

import globargs
from globargs import cli
from tests.support import tools

SOURCE = """
namespace ns { __device__ int counter = 1; }
__device__ int table[4], *cursor = &table[1];
KERNEL k(int *out) { *out = ns::counter++ + *cursor; }
KERNEL idle(int *out) { *out = 0; }
"""
COUNTER = "_ZN2ns7counterE"


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = tools.compile_hip(SOURCE)
    (tmp_path / "mod.bc").write_bytes(data)
    return data


def inspect(*arguments):
    done = tools.cli("inspect", "--json", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def refused(*arguments, **options):
    """The one line that a failing command prints."""
    before = sorted(os.listdir())
    done = tools.cli(*arguments, **options)
    assert (done.returncode, done.stdout, sorted(os.listdir())) == (1, b"", before)
    (line,) = done.stderr.splitlines()
    assert "; " in line
    return line


def test_lower_names_its_output_and_warns_of_each_kept_global():
    done = tools.cli("lower", "mod.bc")
    assert (done.returncode, done.stdout) == (0, b"")
    assert done.stderr.splitlines() == [
        "mod.bc: warning: 'cursor' stays program-scope because it is cross-referenced: "
        "its initialiser holds the address of 'table'; pass --all to convert it",
        "mod.bc: warning: 'table' stays program-scope because it is cross-referenced: "
        "the initialiser of 'cursor' holds its address; pass --all to convert it",
    ]
    kernels = {k["name"]: k["implicit_args"] for k in inspect("mod.lowered.bc")["kernels"]}
    assert kernels == {"idle": [], "k": [COUNTER]}


def test_inspect_shows_the_report_and_writes_nothing(module):
    report = inspect("mod.bc")
    assert report == globargs.lower(module).report
    by_name = {entry["name"]: entry for entry in report["globals"]}
    expected = {"size": 4, "align": 4, "status": "converted", "reason": None}
    assert expected.items() <= by_name[COUNTER].items()
    assert by_name["table"]["status"] == "kept"
    assert by_name["llvm.compiler.used"]["status"] == "removed"
    text = tools.cli("inspect", "mod.bc", "--all", "--pack").stdout.decode()
    assert "ns::counter" in text
    assert "at offset 0 of __globargs_pack; holds 1 address" in text
    assert os.listdir() == ["mod.bc"]


@pytest.mark.parametrize("suffix", ["bc", "ll", "spv", "spvasm"])
def test_output_is_reproducible_and_lowering_it_again_changes_nothing(tmp_path, suffix):
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        tools.cli("lower", "--all", "mod.bc", "-o", f"{seed}.{suffix}", env=environment)
    first = (tmp_path / f"1.{suffix}").read_bytes()
    assert (tmp_path / f"2.{suffix}").read_bytes() == first
    assert tools.cli("lower", "--all", "-", stdin=first).stdout == first
    assert inspect(f"1.{suffix}")["kernels"][1]["implicit_args"] == [COUNTER, "cursor"]


def test_the_format_is_told_by_content(tmp_path, module):
    (tmp_path / "odd.bc").write_bytes(tools.translate(module))
    assert tools.cli("lower", "odd.bc", "--all", "--validate").returncode == 0
    tools.spirv_val((tmp_path / "odd.lowered.bc").read_bytes())


def test_keep_takes_either_name_and_reports_an_unknown_one():
    for name in COUNTER, "ns::counter":
        assert inspect("mod.bc", "--all", "--keep", name)["kernels"][1]["implicit_args"] == [
            "cursor"
        ]
    done = tools.cli("lower", "mod.bc", "--all", "--keep", "typo")
    assert done.stderr == "mod.bc: warning: --keep: no program-scope global is named 'typo'\n"


def test_strict_writes_nothing_if_a_global_stays():
    assert "'cursor' stays" in refused("lower", "mod.bc", "--strict")
    assert tools.cli("lower", "mod.bc", "--strict", "--all").returncode == 0


def test_the_budget_can_be_set_and_survives_inspection():
    tools.cli("lower", "mod.bc", "--all", "--max-arg-bytes", "16")
    report = inspect("mod.lowered.bc")
    assert report["kernels"][1]["implicit_args"] == [report["packs"][0]["name"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda _: b"", "is empty"),
        (lambda module: module[:3], "is not a module"),
        (lambda module: module[: len(module) // 2], "is truncated"),
        (lambda module: module[:200] + bytes(400) + module[600:], "corrupt"),
        (lambda module: tools.translate(module)[:-9], "cut short"),
        (lambda _: b"int main() { return 0; }\n", "is not a module"),
        (lambda _: b"\x89PNG\r\n\x1a\n\0\0", "is not a module"),
        (lambda _: b"\x7fELF\2\1\1", "is an ELF file"),
        (lambda _: b"define void @f( {\n", "is not valid LLVM IR"),
        (
            lambda _: tools.convert("int n;", "clang-19", "-xc", "-c", "-emit-llvm"),
            "is compiled for",
        ),
        (
            lambda _: tools.convert("int n;", "clang-19", "-xc", "-S", "-emit-llvm"),
            "is compiled for",
        ),
    ],
)
def test_bad_input_gets_one_message_and_harms_no_file(tmp_path, module, content, cause):
    (tmp_path / "bad").write_bytes(content(module))
    (tmp_path / "out").write_text("precious")
    line = refused("lower", "bad", "-o", "out")
    assert line.startswith("bad: error: ")
    assert cause in line
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize("path", ["missing.bc", "."])
def test_an_unreadable_input(path):
    assert refused("lower", path).startswith(f"{path}: error: cannot be read")


def test_an_input_over_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(1 << 40)
    assert "larger than 1 GiB" in refused("lower", "huge")


@pytest.mark.parametrize("output", ["no/such/folder", ".", "/dev/full"])
def test_an_unwritable_output(output):
    line = refused("lower", "mod.bc", "--all", "-o", output)
    assert line.startswith(f"{output}: error: cannot be written")


def test_a_write_that_fails_half_way_leaves_the_old_output(tmp_path, module):
    (tmp_path / "mod.spv").write_bytes(tools.translate(module))
    (tmp_path / "out").write_text("precious")
    command = ["prlimit", "--fsize=100", sys.executable, "-B", "-m", "globargs", "lower", "--all"]
    done = subprocess.run([*command, "mod.spv", "-o", "out"], capture_output=True, text=True)
    assert (done.returncode, sorted(os.listdir())) == (1, ["mod.bc", "mod.spv", "out"])
    assert done.stderr.startswith("out: error: cannot be written")
    assert (tmp_path / "out").read_text() == "precious"


def test_a_missing_tool(tmp_path, module):
    (tmp_path / "mod.spv").write_bytes(tools.translate(module))
    bare = {"env": os.environ | {"PATH": str(tmp_path)}}
    assert "install spirv-tools" in refused("lower", "mod.spv", "--all", "--validate", **bare)
    assert "llvm-spirv" in refused("lower", "mod.bc", "--all", "-o", "x.spv", **bare)


def test_an_output_keeps_its_mode_and_its_link(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    assert tools.cli("lower", "mod.bc", "-o", "link").returncode == 0
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes().startswith(b"BC")
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o640


def test_names_cannot_forge_messages(tmp_path):
    text = r'@"a\0Amod.ll: error: \1B[2J{}" = external addrspace(1) global i8'
    (tmp_path / "mod.ll").write_text(
        f"{text}\n@p = addrspace(1) global ptr addrspace(1) {text.split(' =')[0]}"
    )
    done = tools.cli("lower", "mod.ll", "--all")
    assert len(done.stderr.splitlines()) == 2
    assert "\x1b" not in done.stderr + tools.cli("inspect", "mod.ll").stdout.decode()


@pytest.mark.parametrize(
    "arguments",
    [[], ["lower"], ["lower", "mod.bc", "--max-arg-bytes", "0"], ["wrap"], ["run"], ["x"]],
)
def test_wrong_usage(arguments):
    done = tools.cli(*arguments)
    assert done.returncode == 2
    assert done.stderr.startswith("usage: globargs")


def test_the_shortcut_round_argparse_agrees_with_it():
    vocabulary = ["a", "--all", "-o", "-", "--pack"]
    lines = [["lower", *words] for n in range(5) for words in product(vocabulary, repeat=n)]
    shortened = [line for line in lines if cli._plain_lower(line)]
    assert ["lower", "--all", "a", "-o", "a"] in shortened
    for line in shortened:
        assert cli._plain_lower(line) == cli._parse(line)


def test_doctor_lists_the_tools_and_what_to_install(tmp_path):
    assert "LLVM 15, 19, 22" in tools.cli("doctor").stdout.decode()
    done = tools.cli("doctor", env=os.environ | {"PATH": str(tmp_path)})
    assert done.returncode == 0
    assert "no: install spirv-tools" in done.stdout.decode()


def test_lowering_imports_no_heavy_package():
    done = tools.cli(
        "lower", "mod.bc", "-o", "x.spv", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "globargs.llvm" in imported
    assert not imported & {"numpy", "pyopencl", "llvmlite", "dataclasses"}
