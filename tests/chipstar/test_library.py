"""HIP's device library, if $HIPCC is set. `python -m tests.chipstar.library` sweeps all of it."""

import random
import re

import pytest

from tests.chipstar.library import declared, printing, sweep
from tests.support import hipcc, tools

pytestmark = pytest.mark.skipif(not hipcc.HIPCC, reason="HIPCC does not name an installed hipcc")

# What docs/library.md lists.
MENDED = re.compile(
    r"__(u?sad|funnelshift_.*|bitextract_.*|fns..|urhadd|u?mul24|all|(all|ballot)_sync|dsqrt_rn)\("
    r"|__(u?short_as_bfloat16|bfloat162\w+_rn|float2half_rd|low2half2|hisnan2|hisinf2)\(|h2?(sin|cos)\(__half"
    r"|(r?norm([34]d)?|rnormf|rhypot|rcbrt|isfinite|scalblnf|cyl_bessel_.*|j[01n]|y[01n]f?)\("
    r"|(min|max)\((unsigned (\w+), \w+|\w+, unsigned \w+)\)"
)


def test_each_function_is_swept_or_left_out_for_a_reason():
    functions = declared.functions()
    assert len(functions) > 1000
    assert [
        each for each in functions if not sweep.is_left_out(each) and not sweep.family(each)
    ] == []


@pytest.mark.drivers("llvmpipe")
def test_the_mended_functions_and_some_others(tmp_path):
    functions = sweep.functions()
    mended = [each for each in functions if MENDED.match(str(each))]
    chosen = sorted({*mended, *random.Random(0).sample(functions, 48)})
    sweep.build(chosen, tmp_path, wrapped=True)
    assert sweep.mistakes(chosen, tmp_path) == {}


@pytest.mark.drivers("llvmpipe")
def test_printf(tmp_path):
    assert printing.mistakes(tmp_path) == []


@pytest.mark.parametrize("flag", ["-c", "--genco"])
def test_each_ignored_rounding_gets_a_warning(flag, tmp_path):
    directed = [each for each in declared.functions() if re.match(sweep.DIRECTED, each.name)]
    source = tmp_path / "directed.hip"
    source.write_text(sweep.source(directed))
    done = tools.cli("wrap", hipcc.HIPCC, flag, source, "-o", tmp_path / "directed.o")
    assert done.returncode == 0, done.stderr
    warned = re.findall(r"warning: globargs: (\w+) rounds to nearest", done.stderr)
    assert directed and set(warned) == {each.name for each in directed}
