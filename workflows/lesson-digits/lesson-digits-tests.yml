- doc: At least 96% of the test digits are right
  job:
    Digits: {class: File, path: test-data/digits.tsv, filetype: tabular}
  outputs:
    Metrics:
      asserts:
        has_line_matching: {expression: 'accuracy\t0\.9[6-9].*'}
        has_text: {text: accuracy_9}
    Digits and filters:
      asserts:
        has_image_width: {width: 1035}
