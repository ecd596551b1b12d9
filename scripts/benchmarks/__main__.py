"""Time every tool, and the peers beside it, in one run. A peer that is not given is left out."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import every_tool, fitting, galaxy_ml, refusals
from benchmarks.shapes import SHAPES, InputFiles
from wrappers.tool_xml import ROOT

PARTS = "cars", "fitting", "predicting", "tools", "recommended", "galaxy", "refusals"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--cars", type=Path, default=ROOT / "test-data", help="has X_ and y_train.tsv and _test.tsv")
    parser.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    parser.add_argument("--galaxy-ml", nargs=2, metavar=("PYTHON", "CHAIN"), help="see docs/performance.md")
    parser.add_argument("--rounds", type=int, default=5, help="of the car workflow, whose median is given")
    arguments = parser.parse_args()
    peer = galaxy_ml.Peer(*arguments.galaxy_ml) if arguments.galaxy_ml else None
    shapes = [SHAPES[name] for name in arguments.shapes]
    with tempfile.TemporaryDirectory() as directory:
        files = InputFiles(Path(directory), arguments.cars.resolve())
        if "cars" in arguments.parts:
            galaxy_ml.measure_car_workflow(files, peer, arguments.rounds)
        if "fitting" in arguments.parts:
            fitting.compare_fitters(files, shapes, arguments.torch)
        if "predicting" in arguments.parts:
            galaxy_ml.measure_prediction(files, peer)
        if "tools" in arguments.parts:
            every_tool.measure_commands(files, shapes)
        if "recommended" in arguments.parts:
            every_tool.measure_recommended_network(files, shapes)
        if "galaxy" in arguments.parts:
            every_tool.measure_galaxy_jobs(files, shapes)
        if "refusals" in arguments.parts:
            refusals.measure_refusals(Path(directory))


if __name__ == "__main__":
    main()
