"""The commands and links in the docs work."""

import re
import shlex
import subprocess
import sys

import pytest

from galaxy_fnn import cli
from galaxy_fnn.commands import COMMANDS
from galaxy_fnn.flags import build_parser
from helpers import ROOT, TEST_DATA

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("workflows/*/*.md")])


def extract_code(page, language):
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text())).replace("\\\n", "")


def get_page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if "galaxy-fnn " in extract_code(p, "sh") or extract_code(p, "python")], ids=get_page_name
)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test-data").symlink_to(TEST_DATA)
    for line in re.findall(r"(?m)^galaxy-fnn (.*)", extract_code(page, "sh")):
        assert cli.run(shlex.split(line, comments=True)) == 0, capsys.readouterr().err
    (tmp_path / "example.py").write_text(extract_code(page, "python"))
    subprocess.run([sys.executable, "example.py"], check=True)


def test_every_make_target_that_is_named_exists():
    named = {target for page in PAGES for target in re.findall(r"(?m)(?:^|`|^    )make ([a-z-]+)", page.read_text())}
    assert {"demo", "test"} <= named <= set(re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_names_every_flag_and_has_a_valid_example(command, capsys):
    with pytest.raises(SystemExit):
        cli.run([command, "--help"])
    options, text = COMMANDS[command].options, capsys.readouterr().out
    assert [
        o.flag for o in options.get_interface_declarations().values() if not o.form.form_only and o.flag not in text
    ] == []
    values = vars(build_parser().parse_args([command, *COMMANDS[command].example.split(), "--out", "results"]))
    assert options.validate_options({key: value for key, value in values.items() if key not in ("command", "out")})
