"""Every record in the source has a template that fits its fields, and the templates read as intended."""

import ast
import re
from string import Formatter

import pytest

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options import format_option
from galaxy_fnn.reporting.messages import load_templates
from helpers import ROOT

PACKAGE = ROOT / "scripts" / "galaxy_fnn"
TREES = [ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")]


def get_placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_literal_record_supplies_the_fields_of_its_template():
    calls = [
        node
        for tree in TREES
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Message", "UserError", "DivergenceError")
    ]
    assert len(calls) > 150
    for call in calls:
        codes = [call.args[0].body, call.args[0].orelse] if isinstance(call.args[0], ast.IfExp) else call.args
        supplied = {keyword.arg for keyword in call.keywords}
        for code in (node.value for node in codes if isinstance(node, ast.Constant)):
            fields = {name for name in get_placeholders(load_templates()[code]) if not name.startswith("--")}
            assert None in supplied or fields <= supplied, code


def test_every_template_is_used_and_defined_once():
    literals = {node.value for tree in TREES for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert load_templates().keys() - literals == set()
    text = "".join(path.read_text() for path in PACKAGE.rglob("*.toml"))
    assert len(re.findall(r"(?m)^\w+ = ", text)) == len(load_templates())


def test_templates_name_only_options_that_exist():
    flags = {
        name for template in load_templates().values() for name in get_placeholders(template) if name.startswith("--")
    }
    assert len(flags) > 20
    assert all(flag in format_option(flag[2:].replace("-", "_")) for flag in flags)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (Message("predicted", count=1200), "Predicted 1,200 rows."),
        (
            Message("skipped_footer", role="table", labels=["a\n{b}"]),
            'Skipped 1 row of totals or notes below the table: "a\\n{b}".',
        ),
        (Message("rows_by_line", lines=list(range(7))), "line 0, 1, 2, 3, 4 and 2 more"),
        (Message("joined_by_id", column="id", unused=None), 'Labels were joined to rows by "id".'),
        (
            UserError("wrong_name_count", count=3, noun="class", option="classes", names=["a"]),
            'The network has 3 classes, but "Classes" (--classes) is "a". '
            "Give 3 different names, in the network's order.",
        ),
        (
            UserError("missing_option", name="units").add_context(Message("in_item", item="Layer", number=2)),
            "Layer 2: units is required.",
        ),
    ],
)
def test_rendering(record, expected):
    assert str(record) == expected
