"""A short seeded run of each fuzzer. Its seeds include every past finding."""
import re
from pathlib import Path

import pytest

from harness import ROOT

TARGETS = sorted(path.stem for path in Path(__file__).parent.glob("*.c"))


@pytest.mark.parametrize("target", TARGETS)
def test_fuzzer_finds_nothing(work, target):
    result = work.run(ROOT / "scripts/fuzz", "-n", 5000, target, timeout=600)
    assert int(re.search(r"no finding in (\d+) executions", result.stderr)[1]) >= 5000
