label: Predict car purchase prices
doc: Builds a 12-8-1 feedforward network, trains it on the amounts spent on cars, and scores it on test rows.
tags: [neural-network, regression]
inputs:
  X_train: {type: data, doc: "Training features, one buyer in each row."}
  y_train: {type: data, doc: The amount that each training buyer spent.}
  X_test: {type: data, doc: "Test features, with the same columns as X_train."}
  y_test: {type: data, doc: The amount that each test buyer spent.}
steps:
  Build:
    tool: build
    doc: Two hidden layers of 12 and 8 ReLU units, trained by Adam on the mean squared error.
    with: {network: layers, layers: [units: 12, units: 8], task: regression, epochs: 150, batch_size: 50, optimizer: adam, loss: mse}
    outputs: {diagram: Network diagram}
  Train:
    tool: train
    doc: Holds out a fifth of the training rows, and keeps the weights of the epoch that suits them best.
    with: {answers: file}
    from: {table: X_train, labels: y_train, spec: Build/spec}
    outputs: {model: Model, report: Training report}
    figures: {loss: Loss curves}
  Evaluate:
    tool: evaluate
    doc: Scores the model on rows that it has never seen.
    with: {answers: file}
    from: {model: Train/model, table: X_test, labels: y_test}
    outputs: {metrics: Metrics, predicted_rows: Predictions, report: Evaluation report}
    figures: {fit: True and predicted prices}
report: |
  ## Scores on the test rows
  R² (`r2`) is the fraction of the variance that the network explains. `low` and `high` bound a 95% interval.
  table: Metrics
  image: True and predicted prices
  link: Evaluation report
  ## The network and its training
  image: Network diagram
  image: Loss curves
  link: Training report
