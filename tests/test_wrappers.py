"""The committed wrappers, checked without a Galaxy server."""

import json
import subprocess
import sys

import pytest
from galaxy.tool_util.parser import get_tool_source
from lxml import etree

import make_test_data
from helpers import FORMAT_1, ROOT, TEST_DATA
from local_galaxy.package import PLANEMO, unpack_tarball
from wrappers.__main__ import generate_files

NEEDS_THE_INTERNET = "version_bumped,BioToolsValid"


def test_committed_files_are_what_the_generator_writes():
    generated = generate_files()
    assert set((ROOT / "tools").glob("*.xml")) <= generated.keys()
    assert [path.name for path, text in generated.items() if path.read_text() != text] == [], "run `make tools`"


def test_every_parameter_and_output_of_the_first_release_keeps_its_path():
    paths = {
        f"{tool.stem} "
        + "|".join(e.get("name") or e.get("value") or e.tag for e in element.xpath("ancestor-or-self::*")[1:])
        for tool in ROOT.glob("tools/fnn_*.xml")
        for element in etree.parse(tool).xpath("//inputs//param | //outputs/data | //outputs/collection")
    }
    released = set((FORMAT_1 / "galaxy_parameters.txt").read_text().splitlines())
    assert released <= paths
    assert [
        path for path in paths - released if " inputs|" in path and "_on_request|" not in path
    ] == []  # Galaxy would demand their values


def test_committed_tables_are_what_the_seeded_script_writes():
    assert [path.name for path, text in make_test_data.make_all_tables().items() if path.read_text() != text] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["lint", "--skip", NEEDS_THE_INTERNET, *sorted(ROOT.glob("tools/fnn_*.xml"))],
        ["shed_lint", "--tools", "--skip", NEEDS_THE_INTERNET, ROOT],
        ["workflow_lint", "--iwc", *sorted(ROOT.glob("workflows/*"))],
    ],
    ids=lambda arguments: arguments[0],
)
def test_planemo_gives_no_warning(arguments):
    lint = subprocess.run([PLANEMO, *arguments, "--fail_level", "warn"], capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout


@pytest.mark.parametrize("path", sorted(ROOT.glob("tools/fnn_*.xml")), ids=lambda path: path.stem)
def test_a_tool_has_a_test_of_content_and_one_that_fails_on_purpose(path):
    tests = etree.parse(path)
    assert tests.xpath("//test/output/assert_contents")
    assert tests.xpath("//test[@expect_failure='true']/assert_stderr")


@pytest.mark.slow
def test_the_tool_runs_from_the_required_files_of_the_tarball(tmp_path):
    staged = unpack_tarball(tmp_path)
    required = get_tool_source(str(staged / "fnn_train.xml")).parse_required_files().find_required_files(str(staged))
    for path in staged.rglob("*"):
        if path.is_file() and str(path.relative_to(staged)) not in required:
            path.unlink()
    inputs = {"table": str(TEST_DATA / "patients.csv"), "target": [7], "spec": str(TEST_DATA / "spec.json")}
    (tmp_path / "inputs.json").write_text(json.dumps(inputs))
    command = [sys.executable, "-v", staged / "run.py", "train", "--galaxy-inputs", "inputs.json", "--out", "out"]
    job = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / "out" / "report.pdf").exists(), job.stderr[-2000:]
    assert f"{staged}/galaxy_fnn/cli.py" in job.stderr  # not the installed copy
