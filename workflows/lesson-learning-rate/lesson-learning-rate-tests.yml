- doc: Only the right rate ends low
  job:
    Table: {class: File, path: test-data/wave.tsv, filetype: tabular}
  outputs:
    Small rate history:
      asserts:
        has_line_matching: {expression: '150\t0\.[6-9]\d*\t.*'}
    Right rate history:
      asserts:
        has_line_matching: {expression: '150\t0\.1[0-4]\d*\t.*'}
    Large rate loss:
      asserts:
        has_image_width: {width: 1035}
