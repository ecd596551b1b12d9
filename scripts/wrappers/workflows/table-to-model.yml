label: From a table to a model
doc: Trains the recommended network on a table, and scores it on rows set aside.
tags: [neural-network]
inputs:
  Table: {type: data, doc: One sample in each row.}
  Target column: {type: string, doc: The name of the column to predict.}
steps:
  Split:
    tool: split
    doc: Sets a quarter of the rows aside for testing.
    from: {table: Table, target: Target column}
  Train:
    tool: train
    doc: The recommended network.
    with: {answers: name}
    from: {table: Split/train, test_table: Split/test, target: Target column}
    outputs: {model: Model, metrics: Metrics, predictions: Predictions, report: Report}
    figures: {loss: Loss curves}
report: |
  ## Scores on the test rows
  `low` and `high` bound a 95% interval. The `baseline_` rows score a constant prediction.
  table: Metrics
  link: Report
  ## Training
  image: Loss curves
