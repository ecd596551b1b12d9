- doc: The first sigmoid layer starts with a gradient below 0.00001, and only ReLU learns the spirals
  job:
    Table: {class: File, path: test-data/spirals.tsv, filetype: tabular}
  outputs:
    Sigmoid history:
      asserts:
        has_line_matching: {expression: '1(\t\S+){5}\t(0\.00000\d+|\S+e-\d+)\t.*'}
    ReLU history:
      asserts:
        has_line_matching: {expression: '60\t0\.0\d+\t.*'}
    Sigmoid gradients:
      asserts:
        has_image_width: {width: 1035}
