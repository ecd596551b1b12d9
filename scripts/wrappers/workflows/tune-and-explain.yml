label: Tune, train, evaluate and explain
doc: Searches settings on training rows, trains the best, then scores and explains it on test rows.
tags: [neural-network]
inputs:
  Table: {type: data, doc: One sample in each row.}
  Target column: {type: string, doc: The name of the column to predict.}
  Trials: {type: int, default: 30, doc: How many settings to try.}
steps:
  Split:
    tool: split
    doc: Sets a quarter of the rows aside for testing.
    from: {table: Table, target: Target column}
  Tune:
    tool: tune
    doc: Sees only the training rows.
    with: {answers: name}
    from: {table: Split/train, trials: Trials, target: Target column}
    outputs: {best_spec: Best spec, report: Tuning report}
  Train:
    tool: train
    doc: Trains the best spec.
    with: {answers: name}
    from: {table: Split/train, spec: Tune/best_spec, target: Target column}
    outputs: {model: Model}
  Evaluate:
    tool: evaluate
    doc: An unbiased score, from rows that the search never saw.
    from: {model: Train/model, table: Split/test}
    outputs: {metrics: Metrics, report: Evaluation report}
  Explain:
    tool: explain
    doc: Which columns the model relies on.
    from: {model: Train/model, table: Split/test}
    outputs: {importances: Importances, report: Explanation report}
    figures: {importance: Importance figure}
report: |
  ## Scores on the test rows
  `low` and `high` bound a 95% interval. The `baseline_` rows score a constant prediction.
  table: Metrics
  link: Evaluation report
  ## What the model relies on
  image: Importance figure
  link: Explanation report
  ## The search
  link: Tuning report
