"""Train networks, on one loop for single networks, ensembles, folds and trials."""
