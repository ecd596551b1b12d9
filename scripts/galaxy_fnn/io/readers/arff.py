"""Weka's and OpenML's ARFF: declarations of the columns, and then comma-separated rows."""

import re

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.readers.base import ReadRequest, validate_column_count
from galaxy_fnn.io.readers.delimited import DelimitedReader
from galaxy_fnn.io.sniffing import Layout

ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", re.IGNORECASE)


class ArffReader(DelimitedReader):
    format_name = "ARFF"
    separator = ","
    quote = "'"

    @staticmethod
    def can_read(signature: bytes) -> bool:
        return re.match(rb"(\xef\xbb\xbf)?(\s*%[^\n]*\n)*\s*@relation\s", signature, re.IGNORECASE) is not None

    def _sniff_layout(self, request: ReadRequest) -> None:
        names = []
        while (line := self._read_line()) and not line.strip().lower().startswith("@data"):
            self.lines_read += 1
            if match := ATTRIBUTE.match(line):
                names.append("".join(filter(None, match.groups())))
                validate_column_count(len(names), self.role)
        self.lines_read += 1
        self.buffer = "".join(self._read_line() for _ in range(10))
        if not names or self.buffer.lstrip().startswith("{"):
            raise UserError("unsupported_arff", role=self.role)
        self.layout = Layout(names, has_header=True, first_data_row=0, diagnostics=[])

    def _prepare_text(self, text: str) -> str:
        return re.sub(r"(?m)^ *%.*$", "", text).replace(", '", ",'").replace('"', "'")
