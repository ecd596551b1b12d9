"""Process one batch of a table while a second core reads the next."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from galaxy_fnn import limits


def prefetch_items[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Yield the same items, and raise the same errors at the same position. No item may be None."""
    if limits.get_cpu_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(next, items, None)
        while (item := future.result()) is not None:
            future = pool.submit(next, items, None)
            yield item
