# The planemo tests of each tool. Inputs are flat option names; the generator nests them.
# Each output lists Galaxy's content assertions; a collection lists the names of its images. A test with `stderr` must fail.
build:
  - inputs: {}
    outputs:
      spec: [has_text: {text: '"network": "recommended"'}]
      diagram: [has_image_width: {width: 1035}]
  - inputs:
      network: layers
      layers: [{units: 12, activation: tanh, l2: 0.01}, {type: dropout, rate: 0.3}, {type: batch_norm}]
      task: binary
      optimizer: sgd
      momentum: 0.9
      nesterov: true
      learning_rate: 0
      descent: full_batch
    outputs:
      spec:
        - has_text: {text: '"activation": "tanh"'}
        - has_text: {text: '"l2": 0.01'}
        - has_text: {text: '"rate": 0.3'}
        - has_text: {text: '"nesterov": true'}
        - has_text: {text: '"learning_rate": 0.0,'}
        - has_text: {text: '"loss": "binary_crossentropy"'}
      diagram: [has_image_width: {width: 1035}]
  - inputs:
      network: layers
      layers: [{type: reshape, shape: "8, 8"}, {type: conv2d, filters: 4, kernel: 3x2}, {type: max_pool2d}, {type: flatten}]
    outputs:
      spec: [has_text: {text: '"shape": "8x8"'}, has_text: {text: '"kernel": "3x2"'}, has_text: {text: '"scaling": "shared"'}]
      diagram: [has_image_width: {width: 1035}]
  - inputs: {task: regression, loss: categorical_crossentropy}
    stderr: does not suit a regression task

train:
  - inputs: {table: patients.csv, answers: pick, target: diagnosis, validate_by: group, group: hospital}
    stdout: The positive class is "ill"
    outputs:
      model: [has_h5_keys: {keys: galaxy_fnn}]
      history: [has_text: {text: val_loss}]
      predictions: [has_n_lines: {n: 161}]
      metrics: [has_line_matching: {expression: 'roc_auc\t0\..*\tcross.validation'}]
      report: [has_text: {text: Training report}]
  - inputs:
      table: X_train.tsv
      answers: file
      labels: y_train.tsv
      spec: spec.json
      test_table: X_test.tsv
      test_labels: y_test.tsv
      details: true
      png: true
    outputs:
      model: [has_h5_keys: {keys: "galaxy_fnn,layers/dense_1/vars/0"}]
      history: [has_n_lines: {n: 41}]
      trained_spec: [has_text: {text: '"task": "regression"'}]
      columns: [has_line_matching: {expression: 'income\tnumber\ttable\tnumbers\t0\t.+'}]
      predictions: [has_n_lines: {n: 243}, has_text: {text: predicted_sales}]
      validation_predictions: [has_text: {text: true_sales}]
      metrics: [has_line_matching: {expression: 'r2\t0\.[89].*'}]
      figures: [fit, gradients, loss]
      report: [has_text: {text: Training report}]
  - inputs: {table: expression.tsv, transposed: true, answers: file, labels: sample_sheet.tsv, spec: spec.json}
    stdout: Left out 4 rows of the label file
    outputs:
      model: [has_h5_keys: {keys: galaxy_fnn}]
      history: [has_n_lines: {n: 41}]
      predictions: [has_text: {text: predicted_}]
      metrics: [has_text: {text: p_value}]
      report: [has_text: {text: Training report}]
  - inputs: {table: patients.csv, answers: pick, target: 7, start_from: patients.h5, freeze: 1}
    stdout: Layer 1 is frozen
    outputs:
      model: [has_h5_keys: {keys: galaxy_fnn}]
      history: [has_n_lines: {n: 41}]
      predictions: [has_text: {text: predicted_}]
      metrics: [has_text: {text: p_value}]
      report: [has_text: {text: Training report}]
  - inputs: {table: X_train.tsv, answers: file, labels: y_test.tsv}
    stderr: The table has 723 rows and the label file has 242
  - inputs: {table: patients.csv, answers: name, target: "[it's] <b>"}
    stderr: is "[it's] <b>", but the table has no such column

predict:
  - inputs: {model: patients.h5, table: patients.csv}
    outputs:
      predictions:
        - has_n_lines: {n: 161}
        - has_line_matching: {expression: 'patient\tpredicted_diagnosis\tp_healthy\tp_ill\tinput_check'}
        - has_line_matching: {expression: '007\t(ill|healthy)\t.*\tok'}
  - inputs: {model: patients.h5, table: X_test.tsv}
    stderr: lacks columns that the model needs

evaluate:
  - inputs: {model: patients.h5, table: patients.csv, png: true}
    outputs:
      predicted_rows: [has_n_lines: {n: 161}, has_text: {text: true_diagnosis}]
      metrics: [has_line_matching: {expression: 'roc_auc\t0\.9.*'}]
      figures: [calibration, confusion, curves]
      report: [has_text: {text: Evaluation report}]
  - inputs: {score: predictions, predictions: other_predictions.tsv, table: true_values.tsv}
    outputs:
      predicted_rows: [has_line_matching: {expression: '1\t110\t100'}]
      metrics: [has_line_matching: {expression: 'mae\t10\t.*'}, has_line_matching: {expression: 'mape\t0\.55\t.*'}]
      report: [has_text: {text: Evaluation report}]
  - inputs: {model: patients.h5, table: patients.csv, answers: file, labels: y_test.tsv}
    stderr: The table has 160 rows and the label file has 242

split:
  - inputs: {table: patients.csv, answers: name, target: diagnosis}
    outputs:
      train: [has_n_lines: {n: 121}, has_n_columns: {n: 7}]
      test: [has_n_lines: {n: 41}, has_text_matching: {expression: '\n0\d\d\t'}]
  - inputs: {table: X_test.tsv, answers: file, labels: y_test.tsv, test_share: 0.5}
    outputs:
      train: [has_n_lines: {n: 122}, has_n_columns: {n: 5}]
      test: [has_n_lines: {n: 122}]
      train_labels: [has_n_lines: {n: 122}, has_line: {line: sales}]
      test_labels: [has_n_lines: {n: 122}]
  - inputs: {table: patients.csv, answers: name, split_by: time, time: hospital}
    stderr: where a date is expected

compare:
  - inputs: {table: patients.csv, answers: pick, target: 7, spec: spec.json, folds: 3, shuffled: true, png: true}
    stdout: With shuffled labels it does no better than the constant baseline
    outputs:
      best_spec: [has_text: {text: '"units": 8'}]
      predictions: [has_n_lines: {n: 161}]
      metrics: [has_text: {text: roc_auc}]
      ranking: [has_n_lines: {n: 6}, has_text: {text: Boosted trees}]
      figures: [loss, ranking, roc]
      report: [has_text: {text: Comparison report}]
  - inputs: {table: X_test.tsv, answers: file, labels: y_test.tsv, folds: 2, baselines: false}
    outputs:
      best_spec: [has_text: {text: '"network": "recommended"'}]
      predictions: [has_n_lines: {n: 243}]
      metrics: [has_text: {text: rmse}]
      ranking: [has_line_matching: {expression: '1\tSpec 1: recommended\t.*'}]
      report: [has_text: {text: Comparison report}]
  - inputs: {table: patients.csv, answers: name, target: diagnosis, validate_by: group, group: hospital, folds: 7}
    stderr: 7 folds need as many rows or groups, but there are 6

rank:
  - inputs: {scores: "small_scores.json,large_scores.json"}
    stdout: The best network is
    outputs:
      best_spec: [has_text: {text: '"network": "layers"'}]
      ranking: [has_n_lines: {n: 4}, has_text: {text: "Spec 2: 16 relu"}]
      report: [has_text: {text: Comparison report}]
  - inputs: {scores: spec.json}
    stderr: does not hold the scores of a comparison

tune:
  - inputs: {table: patients.csv, answers: pick, target: 7, spec: spec.json, trials: 3, depths: "", widths: "5,6"}
    stdout: is optimistic
    outputs:
      best_spec: [has_text_matching: {expression: '"units": [56],'}]
      trial_table: [has_n_lines: {n: 4}, not_has_text: {text: depth}]
      report: [has_text: {text: Tuning report}]
  - inputs: {table: patients.csv, answers: pick, target: 7, widths: wide}
    stderr: Give a list such as 1,2,3

explain:
  - inputs: {model: patients.h5, table: patients.csv, rows: 20}
    stdout: The model relies most on "marker"
    outputs:
      importances: [has_n_lines: {n: 6}]
      attributions: [has_n_lines: {n: 21}, has_text: {text: from_marker}]
      report: [has_text: {text: Explanation report}]
  - inputs: {model: patients.h5, table: patients.csv, output: unknown}
    stderr: but the model predicts "healthy", "ill"

trace:
  - inputs: {model: patients.h5, table: patients.csv, row: "007"}
    stdout: For row "007"
    outputs:
      trace: [has_line_matching: {expression: 'backward\t1\tweight_gradient\t8\tmarker\t.*'}, has_text: {text: loss_after_step}]
      report: [has_text: {text: Trace report}]
  - inputs: {model: patients.h5, table: patients.csv, row: "999"}
    stderr: Give a number from 1 to 160

import:
  - inputs: {source: matrices, weights: xor.mat, target: answer, classes: "no,yes"}
    stdout: The positive class is "yes"
    outputs:
      diagram: [has_image_width: {width: 1035}]
      model: [has_h5_keys: {keys: "galaxy_fnn,layers/dense_1/vars/1"}]
  - inputs: {source: keras, weights: xor.keras}
    stdout: Dense, Sigmoid (2)
    outputs:
      diagram: [has_image_width: {width: 1035}]
      model: [has_h5_keys: {keys: "galaxy_fnn,layers/dense_1/vars/1"}]
  - inputs: {source: architecture, architecture: keras2_architecture.json}
    outputs:
      diagram: [has_image_width: {width: 1035}]
      spec: [has_text: {text: '"type": "conv2d"'}, has_text: {text: '"task": "multiclass"'}]
  - inputs: {source: matrices, weights: xor.npz, task: multiclass}
    stderr: The network has 1 output

export:
  - inputs: {model: patients.h5}
    outputs:
      description: [has_line_matching: {expression: 'output\t1\tp_ill\t.*'}]
      keras_file: [has_archive_member: {path: model.weights.h5}]
  - inputs: {model: patients.h5, table: patients.csv}
    outputs:
      encoded: [has_n_lines: {n: 161}, has_text: {text: hospital=north}]
      description: [has_text: {text: days since 1970}]
      keras_file: [has_archive_member: {path: config.json}]
  - inputs: {model: patients.h5, table: xor.tsv}
    stderr: lacks columns that the model needs
