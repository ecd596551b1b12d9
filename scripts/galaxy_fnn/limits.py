"""The stated limits on input, and the cores and memory that Galaxy grants a job."""

import os
import resource

from galaxy_fnn.errors import Message, UserError

MAX_COLUMNS = 200_000
MAX_LINE_LENGTH = 16_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # uncompressed
MAX_WORKBOOK_CELLS = 20_000_000
MAX_CLASSES = 2_000
MAX_LAYERS = 200
MAX_UNITS = 100_000
MAX_ALTERNATIVES = 7
MAX_MEMBERS = 64
MAX_PARAMETERS = 500_000_000
MAX_SPEC_BYTES = 1_000_000
MAX_METADATA_BYTES = 200_000_000
MAX_MAGNITUDE = 1e150  # squares must stay finite in float64

# The memory of TensorFlow, Keras and the report libraries, measured on a tiny table.
LIBRARY_BYTES = 750_000_000
LIBRARY_ADDRESS_SPACE_BYTES = 3_000_000_000


def get_cpu_count() -> int:
    """Return Galaxy's grant or, outside Galaxy, the number of cores that this process may run on."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("GALAXY_SLOTS") or available or 1))


def require_memory(data_bytes: float, operation: Message) -> None:
    """Refuse an `operation` that would be killed for exceeding the job's memory."""
    physical_mb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20
    granted_mb = int(float(os.environ.get("GALAXY_MEMORY_MB") or physical_mb))
    required_mb = (data_bytes + LIBRARY_BYTES) / 2**20
    if required_mb > granted_mb:
        raise UserError("insufficient_memory", required_mb=required_mb, granted_mb=granted_mb, hint=operation)


def require_address_space() -> None:
    """Some clusters limit virtual memory, of which TensorFlow maps far more than it uses."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit != resource.RLIM_INFINITY and limit < LIBRARY_ADDRESS_SPACE_BYTES:
        raise UserError(
            "insufficient_address_space", limit_mb=limit // 10**6, required_mb=LIBRARY_ADDRESS_SPACE_BYTES // 10**6
        )
