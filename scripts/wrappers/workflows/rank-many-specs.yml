label: Rank many networks
doc: Cross-validates each spec of a collection in a job of its own, and merges the results into one ranking.
tags: [neural-network]
inputs:
  Table: {type: data, doc: One sample in each row.}
  Target column: {type: string, doc: The name of the column to predict.}
  Specs: {type: collection, collection_type: list, doc: Network specs from the build tool.}
steps:
  Compare:
    tool: compare
    doc: One job for each spec, all on the same folds.
    with: {answers: name, keep_scores: true}
    from: {table: Table, target: Target column, spec_for_job: Specs}
  Leave out failures:
    tool_id: __FILTER_FAILED_DATASETS__
    tool_version: 1.0.0
    doc: A spec that diverges does not hold up the others.
    in: {input: Compare/scores}
    state: {replacement: null}
    out: {output: {hide: true}}
  Rank:
    tool: rank
    doc: Ranks them all, fold by fold.
    from: {scores: Leave out failures/output}
    outputs: {best_spec: Best spec, ranking: Ranking, report: Report}
    figures: {ranking: Ranking figure}
report: |
  ## The ranking
  image: Ranking figure
  table: Ranking
  link: Report
