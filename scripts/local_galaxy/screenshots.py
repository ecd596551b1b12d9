"""Make the images in the docs from real runs."""

import re
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from galaxy_fnn.reporting.palette import FONT_DIRECTORY, TEXT_COLOR
from local_galaxy import browser
from local_galaxy.client import WORKFLOWS, read_example_inputs, run_workflow
from local_galaxy.server import Galaxy, run_galaxy
from wrappers.tool_xml import ROOT
from wrappers.workflows import read_workflow_sources

HEADING_PIXELS = 50


def make_screenshots(directory: Path) -> None:
    with run_galaxy(directory) as galaxy:
        capture_tutorial(galaxy)
        for name in WORKFLOWS:
            if name.startswith("lesson-"):
                compose_lesson_image(galaxy, name)


def capture_tutorial(galaxy: Galaxy) -> None:
    with browser.open_browser(galaxy, ROOT / "docs" / "images") as session:
        for step in (
            browser.upload_car_files,
            browser.run_build,
            browser.run_train,
            browser.run_evaluate,
            browser.run_car_workflow,
        ):
            step(session)


def compose_lesson_image(galaxy: Galaxy, name: str) -> None:
    """Stack the figures of its workflow report vertically."""
    labels = re.findall(r"(?m)^image: (.+)$", read_workflow_sources()[name]["report"])
    with tempfile.TemporaryDirectory() as directory:
        outputs = run_workflow(galaxy, WORKFLOWS[name], read_example_inputs(name), Path(directory))
        figures = {label: Image.open(outputs[label]).convert("RGB") for label in labels}
    size = max(f.width for f in figures.values()), sum(f.height + HEADING_PIXELS for f in figures.values())
    page, font, top = Image.new("RGB", size, "white"), ImageFont.truetype(FONT_DIRECTORY / "DejaVuSans-Bold.ttf", 21), 0
    for label, figure in figures.items():
        ImageDraw.Draw(page).text((10, top + 18), label, TEXT_COLOR, font)
        page.paste(figure, (0, top + HEADING_PIXELS))
        top += HEADING_PIXELS + figure.height
    page.save(WORKFLOWS[name].parent / "picture.png", optimize=True)
