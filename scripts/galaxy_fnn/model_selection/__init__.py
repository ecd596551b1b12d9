"""Evaluation on test rows, cross-validation beside baselines, and hyperparameter search."""
