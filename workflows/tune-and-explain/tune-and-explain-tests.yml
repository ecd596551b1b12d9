- doc: The synthetic patient table
  job:
    Table: {class: File, path: ../../test-data/patients.csv, filetype: csv}
    Target column: diagnosis
    Trials: 3
  outputs:
    Metrics:
      asserts:
        has_line_matching: {expression: 'roc_auc\t(0\.[89]|1).*'}
    Importances:
      asserts:
        has_text_matching: {expression: attribution\nmarker\t}
