- doc: The synthetic car table
  job:
    X_train: {class: File, path: ../../test-data/X_train.tsv, filetype: tabular}
    y_train: {class: File, path: ../../test-data/y_train.tsv, filetype: tabular}
    X_test: {class: File, path: ../../test-data/X_test.tsv, filetype: tabular}
    y_test: {class: File, path: ../../test-data/y_test.tsv, filetype: tabular}
  outputs:
    Metrics:
      asserts:
        has_line_matching: {expression: 'r2\t0\.[89].*'}
    Predictions:
      asserts:
        has_n_lines: {n: 243}
        has_text: {text: predicted_sales}
    Model:
      asserts:
        has_h5_keys: {keys: "galaxy_fnn,layers/dense_2/vars/0"}
    Evaluation report:
      asserts:
        has_text: {text: Evaluation report}
