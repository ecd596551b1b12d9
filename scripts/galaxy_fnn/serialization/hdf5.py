"""Open HDF5 files from anyone, reading only what is stored contiguously in them."""

import h5py

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError

MAX_OBJECTS = limits.MAX_MEMBERS * limits.MAX_LAYERS * 8
MAX_DEPTH = 8


def list_datasets(file: h5py.File, file_size: int, hint: Message) -> dict[str, h5py.Dataset]:
    """Return every dataset by path, provided that all are in this file and as large as they claim."""
    datasets, groups, object_count, declared_size = {}, [("", file)], 0, 0
    while groups:
        prefix, group = groups.pop()
        for name in group:
            path, object_count = prefix + name, object_count + 1
            if object_count > MAX_OBJECTS or prefix.count("/") > MAX_DEPTH:
                raise UserError("hdf5_too_many_objects", hint=hint)
            if not isinstance(group.get(name, getlink=True), h5py.HardLink):
                raise UserError("hdf5_link", path=path, hint=hint)
            item = group[name]
            if isinstance(item, h5py.Group):
                groups.append((f"{path}/", item))
                continue
            if not isinstance(item, h5py.Dataset) or item.external or item.is_virtual or item.chunks:
                raise UserError("hdf5_unsupported_storage", path=path, hint=hint)
            declared_size += (item.size or 0) * item.dtype.itemsize
            if declared_size > 2 * file_size or (item.dtype.kind == "S" and item.nbytes > limits.MAX_METADATA_BYTES):
                raise UserError("hdf5_implausible_size", path=path, hint=hint)
            datasets[path] = item
    return datasets
