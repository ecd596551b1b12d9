label: "Lesson 5: underfitting, overfitting and more data"
doc: A small and a large network on few rows, and the large one on many.
tags: [neural-network, lesson]
inputs:
  Few rows: {type: data, doc: "The columns x and y, as in few_rows.tsv."}
  Many rows: {type: data, doc: As in many_rows.tsv.}
  Validation rows: {type: data, doc: "Rows that no network trains on, as in validation_rows.tsv."}
steps:
  Build a line:
    tool: build
    doc: No hidden layer, so it can only draw a straight line.
    with: &training {network: layers, layers: [], learning_rate: 0.01, epochs: 1000, descent: full_batch, keep: last}
  Build a large network:
    tool: build
    doc: Two layers of 64 ReLU units. It keeps its last weights, so that overfitting shows.
    with: {<<: *training, layers: [units: 64, units: 64]}
  Underfit:
    tool: train
    doc: The line, on few rows.
    with: &wave {answers: name, target: "y", validate_by: table}
    from: {table: Few rows, validation_table: Validation rows, spec: Build a line/spec}
    outputs: {report: Underfitting report}
    figures: {curve: Too simple}
  Overfit:
    tool: train
    doc: The large network, on few rows.
    with: *wave
    from: {table: Few rows, validation_table: Validation rows, spec: Build a large network/spec}
    outputs: {report: Overfitting report, history: Overfitting history}
    figures: {curve: Too flexible for few rows, loss: Overfitting loss}
  Fit with more rows:
    tool: train
    doc: The large network, on many rows.
    with: *wave
    from: {table: Many rows, validation_table: Validation rows, spec: Build a large network/spec}
    outputs: {report: Many rows report, history: Many rows history}
    figures: {curve: The same network with many rows}
report: |
  ## Underfitting
  A line misses the training rows and the validation rows alike.
  image: Too simple
  link: Underfitting report
  ## Overfitting
  The large network follows the noise of its few training rows. Find the epoch where the validation loss turns upward.
  image: Too flexible for few rows
  image: Overfitting loss
  link: Overfitting report
  ## More rows
  image: The same network with many rows
  link: Many rows report
