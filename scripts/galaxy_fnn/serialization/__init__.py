"""model.h5, and networks from and for other programs. All files are read as data: nothing in them runs."""
