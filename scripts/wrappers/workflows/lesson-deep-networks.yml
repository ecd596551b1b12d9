label: "Lesson 2: sigmoid against ReLU in a deep network"
doc: Through ten sigmoid layers the gradient vanishes. Through ten ReLU layers it does not.
tags: [neural-network, lesson]
inputs:
  Table: {type: data, doc: "The columns x, y and arm, as in spirals.tsv."}
steps:
  Build with sigmoid:
    tool: build
    doc: Ten layers of 16 sigmoid units.
    with: {network: layers, learning_rate: 0.003, epochs: 60, layers: [&s {units: 16, activation: sigmoid}, *s, *s, *s, *s, *s, *s, *s, *s, *s]}
  Build with ReLU:
    tool: build
    doc: The same, with ReLU.
    with: {network: layers, learning_rate: 0.003, epochs: 60, layers: [&r {units: 16, activation: relu}, *r, *r, *r, *r, *r, *r, *r, *r, *r]}
  Train with sigmoid:
    tool: train
    doc: Learns which arm of the spiral a point is on.
    with: &arm {answers: name, target: arm}
    from: {table: Table, spec: Build with sigmoid/spec}
    outputs: {report: Sigmoid report, history: Sigmoid history}
    figures: {gradients: Sigmoid gradients, surface: Sigmoid boundary}
  Train with ReLU:
    tool: train
    doc: The same rows and the same seed.
    with: *arm
    from: {table: Table, spec: Build with ReLU/spec}
    outputs: {report: ReLU report, history: ReLU history}
    figures: {gradients: ReLU gradients, surface: ReLU boundary}
report: |
  ## Sigmoid
  Compare layer 1 with layer 10 in the first epochs. The scale is logarithmic.
  image: Sigmoid gradients
  image: Sigmoid boundary
  link: Sigmoid report
  ## ReLU
  image: ReLU gradients
  image: ReLU boundary
  link: ReLU report
