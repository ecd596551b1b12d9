"""How soon input past a limit is refused."""

import gzip
import resource
import zipfile
from pathlib import Path

from benchmarks.processes import measure_tool, print_table
from galaxy_fnn import limits


def measure_refusals(directory: Path) -> None:
    def write_file(name: str, content: bytes) -> Path:
        (directory / name).write_bytes(content)
        return directory / name

    with zipfile.ZipFile(directory / "book", "w", zipfile.ZIP_DEFLATED) as book, book.open("sheet.xml", "w") as sheet:
        for _ in range(limits.MAX_WORKBOOK_BYTES // 10**6 + 1):
            sheet.write(b" " * 10**6)
    classes = write_file("classes", b"x\ty\n" + b"".join(b"%d\tc%d\n" % (n % 7, n % 50_000) for n in range(200_000)))
    cases: dict[str, tuple[str, dict[str, object]]] = {
        "columns": ("train", {"table": write_file("wide", b"a\t" * 10 * limits.MAX_COLUMNS + b"y\n")}),
        "line length": ("train", {"table": write_file("long", gzip.compress(b"a" * 10**7) * 300)}),
        "workbook size": ("train", {"table": directory / "book"}),
        "classes": ("train", {"table": classes, "target": "y"}),
        "spec size": ("train", {"table": classes, "spec": write_file("spec", b" " * 10 * limits.MAX_SPEC_BYTES)}),
        "layers": ("build", {"layers": ",".join(["1:relu"] * 10 * limits.MAX_LAYERS)}),
        "parameters": ("build", {"layers": "100000:relu,100000:relu"}),
    }

    def limit_memory() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30,) * 2)

    measurements = {
        n: measure_tool(tool, directory / "out", flags, exit_code=2, preexec_fn=limit_memory)
        for n, (tool, flags) in cases.items()
    }
    rows = [
        [name, f"{measurement.seconds:.1f}", f"{measurement.peak_mb:.0f}"] for name, measurement in measurements.items()
    ]
    print_table("Refusing input past a limit, under a 2 GB cap", ["Limit", "Seconds", "Peak MB"], rows)
