"""Typeset headings, text, tables and vector figures as a PDF."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from matplotlib.figure import Figure
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Spacer, Table

from galaxy_fnn import FIGURE_SIGNATURE, __version__
from galaxy_fnn.errors import Message
from galaxy_fnn.reporting.palette import (
    BLUE,
    FIGURE_WIDTH,
    FONT_DIRECTORY,
    GRAY,
    LIGHT_GRAY,
    POINTS_PER_INCH,
    TEXT_COLOR,
)
from galaxy_fnn.reporting.style import escape_missing_glyphs

TEXT_WIDTH = FIGURE_WIDTH * POINTS_PER_INCH
MARGIN = (A4[0] - TEXT_WIDTH) / 2

registerFont(TTFont("regular", FONT_DIRECTORY / "DejaVuSans.ttf"))
registerFont(TTFont("bold", FONT_DIRECTORY / "DejaVuSans-Bold.ttf"))
BODY = ParagraphStyle("body", fontName="regular", fontSize=9, leading=13, textColor=TEXT_COLOR, spaceAfter=5)
LEAD = ParagraphStyle("lead", BODY, fontSize=10.5, leading=15.5, spaceAfter=8)
BULLET = ParagraphStyle("bullet", BODY, leftIndent=11, spaceAfter=2, bulletFontName="regular")
CAPTION = ParagraphStyle("caption", BODY, fontSize=8, leading=11, textColor="#56616d", spaceAfter=8)
CELL = ParagraphStyle("cell", BODY, fontSize=8, leading=10, spaceAfter=0)
HEADER_CELL = ParagraphStyle("head cell", CELL, fontName="bold")
TITLE = ParagraphStyle("title", BODY, fontName="bold", fontSize=17, leading=22, spaceAfter=9)
HEADING = ParagraphStyle(
    "heading", BODY, fontName="bold", fontSize=11.5, leading=15, textColor=BLUE, spaceBefore=11, keepWithNext=True
)

PNG_METADATA = {"Software": FIGURE_SIGNATURE}


class FigurePlaceholder(Flowable):  # type: ignore[misc]
    """Reserves space for a figure and refers to it by name. matplotlib's own PDF is then attached under that name."""

    def __init__(self, name: str, figure: Figure) -> None:
        super().__init__()
        self.name, self.figure = name, figure
        self.width, self.height = figure.get_size_inches() * POINTS_PER_INCH
        self.keepWithNext = True

    def draw(self) -> None:
        self.page = self.canv.getPageNumber() - 1
        self.canv.addLiteral(f"/{self.name} Do")

    def attach_figure(self, pages: PdfWriter) -> None:
        """As a form object: merging the pages instead would parse every point of the drawing."""
        drawing = io.BytesIO()
        self.figure.savefig(drawing, format="pdf", transparent=True)
        page: Any = PdfReader(drawing).pages[0]
        form = page["/Contents"].clone(pages)
        parts = {"/Subtype": NameObject("/Form"), "/BBox": page.mediabox, "/Resources": page["/Resources"].clone(pages)}
        form.update({NameObject(key): value for key, value in parts.items()})
        resources: Any = pages.pages[self.page]["/Resources"]
        forms = resources.setdefault(NameObject("/XObject"), DictionaryObject())
        forms[NameObject(f"/{self.name}")] = form.indirect_reference


class Report:
    def __init__(self, title: str) -> None:
        self.title = title
        self.story: list[Flowable] = [_create_paragraph(title, TITLE)]
        self.placeholders: dict[str, FigurePlaceholder] = {}

    def add_heading(self, text: str) -> None:
        self.story.append(_create_paragraph(text, HEADING))

    def add_text(self, *sentences: Message | str, style: ParagraphStyle = BODY) -> None:
        """Add one paragraph, unless all `sentences` are empty."""
        if text := " ".join(str(sentence) for sentence in sentences if sentence):
            self.story.append(_create_paragraph(text, style))

    def add_bullets(self, items: Sequence[Message | str]) -> None:
        self.story += [*(_create_paragraph(str(item), BULLET, "•") for item in items), Spacer(0, 4)]

    def add_prominent_diagnostics(self, diagnostics: Sequence[Message]) -> None:
        """These belong right below the first sentence."""
        if prominent := [message for message in diagnostics if message.is_prominent]:
            self.add_bullets(prominent)

    def add_other_diagnostics(self, diagnostics: Sequence[Message]) -> None:
        self.add_bullets([message for message in diagnostics if not message.is_prominent])

    def add_table(self, header: Sequence[str], rows: Sequence[Sequence[str]], widths: Sequence[float]) -> None:
        """`widths` are relative."""
        cells = [[_create_paragraph(name, HEADER_CELL) for name in header]]
        cells += [[_create_paragraph(cell[:300], CELL) for cell in row] for row in rows]
        rules = [
            ("BACKGROUND", (0, 0), (-1, 0), LIGHT_GRAY),
            ("LINEBELOW", (0, 1), (-1, -1), 0.4, "#d5dbe1"),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ]
        points = [TEXT_WIDTH * width / sum(widths) for width in widths]
        self.story += [Table(cells, points, style=rules, repeatRows=1), Spacer(0, 8)]

    def add_figure(self, name: str, figure: Figure, caption: str) -> None:
        self.placeholders[name] = FigurePlaceholder(name, figure)
        self.story += [self.placeholders[name], _create_paragraph(caption, CAPTION)]

    def save(self, output_directory: Path, png: bool) -> None:
        text, margin = io.BytesIO(), MARGIN - 6  # reportlab's frame adds 6 points
        document = SimpleDocTemplate(
            text, pagesize=A4, leftMargin=margin, rightMargin=margin, topMargin=40, bottomMargin=46,
            title=self.title, author="", creator="galaxy-fnn", invariant=True,
        )  # fmt: skip
        document.build(self.story, _draw_footer, _draw_footer)
        pages = PdfWriter(clone_from=text)
        for name, placeholder in self.placeholders.items():
            placeholder.attach_figure(pages)
            if png:
                (output_directory / "figures").mkdir(exist_ok=True)
                placeholder.figure.savefig(output_directory / "figures" / f"{name}.png", metadata=PNG_METADATA)
        pages.write(output_directory / "report.pdf")


def _create_paragraph(text: str, style: ParagraphStyle, bullet: str | None = None) -> Paragraph:
    return Paragraph(escape(escape_missing_glyphs(text)), style, bulletText=bullet)


def _draw_footer(canvas: Canvas, _: SimpleDocTemplate) -> None:
    canvas.setFont("regular", 7)
    canvas.setFillColor(GRAY)
    canvas.drawString(MARGIN, 28, f"galaxy-fnn {__version__}")
    canvas.drawRightString(A4[0] - MARGIN, 28, f"Page {canvas.getPageNumber()}")
