- doc: The large network memorizes few rows
  job:
    Few rows: {class: File, path: test-data/few_rows.tsv, filetype: tabular}
    Many rows: {class: File, path: test-data/many_rows.tsv, filetype: tabular}
    Validation rows: {class: File, path: test-data/validation_rows.tsv, filetype: tabular}
  outputs:
    Overfitting history:
      asserts:
        has_line_matching: {expression: '1000\t0\.0[0-4]\d*\t0\.[2-9]\d*\t.*'}
    Many rows history:
      asserts:
        has_line_matching: {expression: '1000\t0\.1\d*\t0\.1\d*\t.*'}
    Too simple:
      asserts:
        has_image_width: {width: 1035}
