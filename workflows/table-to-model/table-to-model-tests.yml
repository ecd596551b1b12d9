- doc: The synthetic patient table
  job:
    Table: {class: File, path: ../../test-data/patients.csv, filetype: csv}
    Target column: diagnosis
  outputs:
    Metrics:
      asserts:
        has_line_matching: {expression: 'roc_auc\t(0\.[89]|1).*'}
    Predictions:
      asserts:
        has_n_lines: {n: 41}
