label: "Lesson 4: full-batch, mini-batch and stochastic descent"
doc: One network, trained with one step for all rows, for every 16 rows, and for every row.
tags: [neural-network, lesson]
inputs:
  Table: {type: data, doc: "The columns x and y, as in wave.tsv."}
steps:
  Build, full-batch:
    tool: build
    doc: One step in each epoch, on all rows.
    with:
      <<: &network {network: layers, layers: [&l {units: 16, activation: tanh}, *l], optimizer: sgd, keep: last, epochs: 100, learning_rate: 0.03}
      descent: full_batch
  Build, mini-batch:
    tool: build
    doc: A step for every 16 rows.
    with: {<<: *network, descent: mini_batch, batch_size: 16}
  Build, stochastic:
    tool: build
    doc: A step for every row.
    with: {<<: *network, descent: stochastic}
  Train, full-batch:
    tool: train
    doc: The same rows and the same initial weights.
    with: {answers: name, target: "y"}
    from: {table: Table, spec: "Build, full-batch/spec"}
    outputs: {report: Full-batch report, history: Full-batch history}
    figures: {loss: Full-batch loss}
  Train, mini-batch:
    tool: train
    doc: The same rows and the same initial weights.
    with: {answers: name, target: "y"}
    from: {table: Table, spec: "Build, mini-batch/spec"}
    outputs: {report: Mini-batch report, history: Mini-batch history}
    figures: {loss: Mini-batch loss}
  Train, stochastic:
    tool: train
    doc: The same rows and the same initial weights.
    with: {answers: name, target: "y"}
    from: {table: Table, spec: "Build, stochastic/spec"}
    outputs: {report: Stochastic report, history: Stochastic history}
    figures: {loss: Stochastic loss}
report: |
  Only the number of rows in each step differs. More steps learn sooner, and smaller batches are noisier.
  ## Full-batch
  One step in each epoch, on all rows.
  image: Full-batch loss
  link: Full-batch report
  ## Mini-batch
  A step for every 16 rows.
  image: Mini-batch loss
  link: Mini-batch report
  ## Stochastic
  A step for every row.
  image: Stochastic loss
  link: Stochastic report
