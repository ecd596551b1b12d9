"""Infer the type of each column, and transform the columns into the matrix that a network takes."""
