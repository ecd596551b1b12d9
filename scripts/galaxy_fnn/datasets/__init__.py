"""Tables with their features, targets and split constraints: for training, or read for a fitted model."""
