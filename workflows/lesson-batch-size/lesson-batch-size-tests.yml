- doc: Mini-batches end lower than full batches
  job:
    Table: {class: File, path: test-data/wave.tsv, filetype: tabular}
  outputs:
    Full-batch history:
      asserts:
        has_line_matching: {expression: '100\t0\.[23]\d*\t.*'}
    Mini-batch history:
      asserts:
        has_line_matching: {expression: '100\t0\.1\d*\t.*'}
    Stochastic loss:
      asserts:
        has_image_width: {width: 1035}
