label: "Lesson 1: the perceptron and XOR"
doc: A perceptron cannot learn XOR, and one hidden layer can.
tags: [neural-network, lesson]
inputs:
  Truth table: {type: data, doc: "The columns x1, x2 and answer, as in xor.tsv."}
steps:
  Build a perceptron:
    tool: build
    doc: No hidden layer, a step, and the classic learning rule.
    with: {network: perceptron, epochs: 40}
  Build a hidden layer:
    tool: build
    doc: Four tanh units.
    with: {network: layers, layers: [{units: 4, activation: tanh}], epochs: 200, learning_rate: 0.05}
  Train the perceptron:
    tool: train
    doc: All four rows train.
    with: &answer {answers: name, target: answer}
    from: {table: Truth table, spec: Build a perceptron/spec}
    outputs: {report: Perceptron report, history: Perceptron mistakes}
    figures: {surface: Perceptron boundary}
  Train the hidden layer:
    tool: train
    doc: All four rows train.
    with: *answer
    from: {table: Truth table, spec: Build a hidden layer/spec}
    outputs: {report: Hidden layer report, history: Hidden layer losses}
    figures: {surface: Hidden layer boundary}
  Trace:
    tool: trace
    doc: Follows the second row through the network with the hidden layer.
    with: {row: "2"}
    from: {model: Train the hidden layer/model, table: Truth table}
    outputs: {report: Trace report}
    figures: {forward: One row going forward}
report: |
  ## The perceptron
  It draws one straight line. Is there a line with both orange rows on one side, and both blue rows on the other?
  image: Perceptron boundary
  link: Perceptron report
  ## One hidden layer
  Each hidden unit draws a line, and the output combines them.
  image: Hidden layer boundary
  image: One row going forward
  link: Trace report
