from pathlib import Path

from wrappers.catalog import WRAPPERS
from wrappers.reference import generate_reference
from wrappers.tool_xml import ROOT, generate_macros, generate_tool_xml
from wrappers.workflows import generate_workflow_files


def generate_files() -> dict[Path, str]:
    tools = {ROOT / "tools" / f"fnn_{name}.xml": generate_tool_xml(name) for name in WRAPPERS}
    shared = {ROOT / "tools" / "macros.xml": generate_macros(), ROOT / "docs" / "reference.md": generate_reference()}
    return tools | shared | generate_workflow_files()


if __name__ == "__main__":
    for path, text in generate_files().items():
        path.write_text(text, encoding="utf-8")
