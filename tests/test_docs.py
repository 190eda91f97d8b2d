"""Run the examples in the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def case(page):
    return pytest.param(
        page, id=page.stem, marks=[] if page.stem == "README" else [pytest.mark.slow]
    )


@pytest.mark.parametrize("page", [case(page) for page in PAGES])
def test_examples_run_and_links_lead_somewhere(page, tmp_path):
    text, output = page.read_text(encoding="utf-8"), ""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language in RUNNERS:
            run = subprocess.run(
                [*RUNNERS[language], code],
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                encoding="utf-8",
            )
            assert run.returncode == 0, run.stderr
            output = run.stdout + run.stderr
        elif language == "text":
            for line in code.splitlines():
                assert line in output
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists()
