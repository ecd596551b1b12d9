- doc: Two specs on the synthetic patient table
  job:
    Table: {class: File, path: ../../test-data/patients.csv, filetype: csv}
    Target column: diagnosis
    Specs:
      class: Collection
      collection_type: list
      elements:
        - {class: File, identifier: small, path: ../../test-data/spec.json, filetype: json}
        - {class: File, identifier: large, path: ../../test-data/large_spec.json, filetype: json}
  outputs:
    Ranking:
      asserts:
        has_n_lines: {n: 6}
        has_text: {text: "Spec 2: 16 relu"}
