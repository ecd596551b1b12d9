- doc: The perceptron still errs in its last epoch, and the hidden layer does not
  job:
    Truth table: {class: File, path: test-data/xor.tsv, filetype: tabular}
  outputs:
    Perceptron mistakes:
      asserts:
        has_line_matching: {expression: '40\t(0\.\d+|1)\t.*'}
    Hidden layer losses:
      asserts:
        has_line_matching: {expression: '200\t0\.00\d+\t.*'}
    Hidden layer boundary:
      asserts:
        has_image_width: {width: 1035}
    One row going forward:
      asserts:
        has_image_width: {width: 1035}
