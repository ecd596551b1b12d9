"""Read the files that people have into named columns, join them with their labels, and write TSV."""
