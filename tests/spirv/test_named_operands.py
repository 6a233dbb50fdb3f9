"""A pass must be readable without the specification open."""

import re

from tests.support.drivers import CHECKOUT

MOST_RAW_OFFSETS = 40
_RAW_OFFSET = re.compile(r"\bwords\[[^\]]*\+ \d|\b(?:operands|inputs\(\))\[:?-?\d")


def test_few_operands_are_read_by_their_offset():
    package = CHECKOUT / "globargs"
    found = [
        f"{path.relative_to(package)}: {offset}"
        for path in sorted(package.rglob("*.py"))
        if package / "spirv/binary" not in path.parents
        for offset in _RAW_OFFSET.findall(path.read_text())
    ]
    assert len(found) <= MOST_RAW_OFFSETS, found
