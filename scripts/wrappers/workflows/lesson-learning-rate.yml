label: "Lesson 3: the learning rate"
doc: One network, trained with a rate that is too small, right and too large.
tags: [neural-network, lesson]
inputs:
  Table: {type: data, doc: "The columns x and y, as in wave.tsv."}
steps:
  Build, small rate:
    tool: build
    doc: A learning rate of 0.00002.
    with:
      <<: &network {network: layers, layers: [&l {units: 16, activation: tanh}, *l], optimizer: sgd, keep: last, epochs: 150, batch_size: 16}
      learning_rate: 0.00002
  Build, right rate:
    tool: build
    doc: A learning rate of 0.03.
    with: {<<: *network, learning_rate: 0.03}
  Build, large rate:
    tool: build
    doc: A learning rate of 0.35.
    with: {<<: *network, learning_rate: 0.35}
  Train, small rate:
    tool: train
    doc: The same rows and the same initial weights.
    with: {answers: name, target: "y"}
    from: {table: Table, spec: "Build, small rate/spec"}
    outputs: {report: Small rate report, history: Small rate history}
    figures: {loss: Small rate loss}
  Train, right rate:
    tool: train
    doc: The same rows and the same initial weights.
    with: {answers: name, target: "y"}
    from: {table: Table, spec: "Build, right rate/spec"}
    outputs: {report: Right rate report, history: Right rate history}
    figures: {loss: Right rate loss}
  Train, large rate:
    tool: train
    doc: The same rows and the same initial weights.
    with: {answers: name, target: "y"}
    from: {table: Table, spec: "Build, large rate/spec"}
    outputs: {report: Large rate report, history: Large rate history}
    figures: {loss: Large rate loss}
report: |
  Only the size of the steps differs. Compare the shapes of the curves, and the values that they end at.
  ## Small rate
  A learning rate of 0.00002.
  image: Small rate loss
  link: Small rate report
  ## Right rate
  A learning rate of 0.03.
  image: Right rate loss
  link: Right rate report
  ## Large rate
  A learning rate of 0.35.
  image: Large rate loss
  link: Large rate report
