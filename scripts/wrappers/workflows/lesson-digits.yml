label: "Lesson 6: handwritten digits"
doc: A small convolutional network reads digits of 8 x 8 pixels, with its accuracy for each digit.
tags: [neural-network, lesson]
inputs:
  Digits: {type: data, doc: "64 pixel columns and the column digit, as in digits.tsv."}
steps:
  Split:
    tool: split
    doc: Sets a quarter of each digit aside for testing.
    with: {target: digit}
    from: {table: Digits}
  Build:
    tool: build
    doc: 32 filters of 3 x 3 pixels, then pooling.
    with:
      network: layers
      layers: [{type: reshape, shape: 8x8}, {type: conv2d, filters: 32}, type: max_pool2d, type: flatten]
      task: multiclass
      epochs: 30
      learning_rate: 0.003
    outputs: {diagram: Network diagram}
  Train:
    tool: train
    doc: Trains, and scores the test digits.
    with: {answers: name, target: digit}
    from: {table: Split/train, test_table: Split/test, spec: Build/spec}
    outputs: {model: Model, metrics: Metrics, report: Report}
    figures: {weights: Digits and filters, confusion: Confusion matrix}
report: |
  ## The network
  image: Network diagram
  image: Digits and filters
  ## Which digits are confused?
  The rows `accuracy_0` to `accuracy_9` give the fraction of each digit that is classified correctly.
  image: Confusion matrix
  table: Metrics
  link: Report
