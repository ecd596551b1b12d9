name: galaxy_fnn
description: Build, train and evaluate feedforward neural networks on tables
long_description: |
  Galaxy tools for feedforward neural networks, on Keras and TensorFlow. They take tables as
  people have them, need no programming, and explain their results in a PDF report.
type: unrestricted
categories:
  - Machine Learning
  - Statistics
include:
  - {source: [tools/*.xml, tools/run.py], strip_components: 1}
  - {source: [scripts/galaxy_fnn/**/*.py, scripts/galaxy_fnn/**/*.toml], strip_components: 1}
  - test-data/**
