# The graph. `obverse stage NAME` runs the script tasks/NAME.py of the installed Obverse. A dependency
# under data/fingerprints/ stands for that script with the code it imports, or for your input files.
stages:
  preflight:
    desc: Check params.yaml, and fingerprint the library and the users' files.
    cmd: obverse stage preflight
    always_changed: true
    outs:
      - data/fingerprints: {cache: false}

  fetch:
    foreach: ${corpora}
    do:
      desc: Download a corpus, check its hashes and store it as Parquet.
      cmd: obverse stage fetch ${key}
      deps:
        - data/fingerprints/code/fetch
        - data/fingerprints/corpora/${key}
      params:
        - corpora.${key}
      outs:
        - data/corpora/${key}.parquet

  embed:
    foreach: ${studies.offsets}
    do:
      desc: Encode the study's texts.
      cmd: obverse stage embed ${key}
      deps:
        - data/fingerprints/code/embed
        - data/corpora/${item.data.corpus}.parquet
      params:
        - device
        - precision
        - studies.offsets.${key}.data
        - studies.offsets.${key}.encoders
        - studies.offsets.${key}.max_tokens
      outs:
        - data/vectors/${key}

  offsets:
    foreach: ${studies.offsets}
    do:
      desc: Draw k pairs for each seed, and fit the offsets.
      cmd: obverse stage offsets ${key}
      deps:
        - data/fingerprints/code/offsets
        - data/vectors/${key}
      params:
        - studies.offsets.${key}.data
        - studies.offsets.${key}.methods
        - studies.offsets.${key}.k
        - studies.offsets.${key}.seeds
        - studies.offsets.${key}.geometry
      outs:
        - data/offsets/${key}

  classifier:
    foreach: ${studies.offsets}
    do:
      desc: Train and score a logistic regression for every method, k and seed.
      cmd: obverse stage classifier ${key}
      deps:
        - data/fingerprints/code/classifier
        - data/vectors/${key}
        - data/offsets/${key}
      params:
        - device
        - solver
        - studies.offsets.${key}.data
        - studies.offsets.${key}.methods
        - studies.offsets.${key}.k
        - studies.offsets.${key}.seeds
        - studies.offsets.${key}.both_grids
      outs:
        - data/scores/${key}

  evaluate:
    foreach: ${studies.offsets}
    do: &evaluate
      desc: Summarise the seeds as a table, metrics and plots.
      cmd: obverse stage evaluate ${key}
      deps:
        - data/fingerprints/code/evaluate
        - data/scores/${key}
      outs:
        - data/tables/${key}
      metrics:
        - data/metrics/${key}.json
      plots:
        - data/plots/${key}.csv: {x: x, y: value, template: lines}

  compare:
    foreach: ${studies.comparisons}
    do:
      desc: Train and score each method for every k and seed, unless that run is kept.
      cmd: obverse stage compare ${key}
      deps:
        - data/fingerprints/code/compare
        - data/fingerprints/files/${key}
        - data/fingerprints/methods/${key}
      params:
        - device
        - precision
        - studies.comparisons.${key}
      outs:
        - data/scores/${key}

  evaluate_comparisons:
    foreach: ${studies.comparisons}
    do: *evaluate

  fetch_lexicon:
    foreach: ${studies.diffusion}
    do:
      desc: Fetch NLTK's data, and list each training word's substitutes.
      cmd: obverse stage fetch_lexicon ${key}
      deps:
        - data/fingerprints/code/fetch_lexicon
        - data/fingerprints/files/${key}
        - data/corpora/${item.corpus}.parquet
      params:
        - studies.diffusion.${key}.lexicon
      outs:
        - data/lexicons/${key}.parquet

  augment:
    foreach: ${studies.diffusion}
    do:
      desc: Write the sentences of the baselines.
      cmd: obverse stage augment ${key}
      deps:
        - data/fingerprints/code/augment
        - data/corpora/${item.corpus}.parquet
      params:
        - device
        - studies.diffusion.${key}.max_words
        - studies.diffusion.${key}.seeds
        - studies.diffusion.${key}.methods
        - studies.diffusion.${key}.augmenters
        - studies.diffusion.${key}.editor
        - studies.diffusion.${key}.predictor
      outs:
        - data/augmented/${key}

  diffusion:
    foreach: ${studies.diffusion}
    do:
      desc: Train the generators, and write a counterfactual for every sentence.
      cmd: obverse stage diffusion ${key}
      deps:
        - data/fingerprints/code/diffusion
        - data/corpora/${item.corpus}.parquet
        - data/lexicons/${key}.parquet
      params:
        - device
        - studies.diffusion.${key}.max_words
        - studies.diffusion.${key}.seeds
        - studies.diffusion.${key}.methods
        - studies.diffusion.${key}.encoders
        - studies.diffusion.${key}.generator
        - studies.diffusion.${key}.sampling_steps
        - studies.diffusion.${key}.copies
        - studies.diffusion.${key}.predictor
        - studies.diffusion.${key}.substitution
        - studies.diffusion.${key}.joint
        - studies.diffusion.${key}.margins
      outs:
        - data/generated/${key}

  classifier_dual:
    foreach: ${studies.diffusion}
    do:
      desc: Train and score each method's predictors.
      cmd: obverse stage classifier_dual ${key}
      deps:
        - data/fingerprints/code/classifier_dual
        - data/generated/${key}
        - data/augmented/${key}
      params:
        - device
        - studies.diffusion.${key}.max_words
        - studies.diffusion.${key}.methods
        - studies.diffusion.${key}.encoders
        - studies.diffusion.${key}.predictor
        - studies.diffusion.${key}.bert
        - studies.diffusion.${key}.adversaries
        - studies.diffusion.${key}.threshold
        - studies.diffusion.${key}.thresholds
      outs:
        - data/scores/${key}

  judge:
    foreach: ${studies.diffusion}
    do:
      desc: Measure each generator's flip rate, edit distance, perplexity and diversity.
      cmd: obverse stage judge ${key}
      deps:
        - data/fingerprints/code/judge
        - data/generated/${key}
        - data/augmented/${key}
      params:
        - device
        - studies.diffusion.${key}.max_words
        - studies.diffusion.${key}.encoders
        - studies.diffusion.${key}.judge
      outs:
        - data/judged/${key}

  evaluate_dual:
    foreach: ${studies.diffusion}
    do:
      <<: *evaluate
      deps:
        - data/fingerprints/code/evaluate
        - data/scores/${key}
        - data/judged/${key}

  tune_editor:
    foreach: ${studies.editing}
    do:
      desc: Train a critic on the corpus, and fine-tune the editor.
      cmd: obverse stage tune_editor ${key}
      deps:
        - data/fingerprints/code/tune_editor
        - data/corpora/${item.corpus}.parquet
      params:
        - device
        - precision
        - studies.editing.${key}.editor
      outs:
        - data/editors/${key}

  flip:
    foreach: ${studies.editing}
    do:
      desc: Flip the same rows with the editor and its peers, and judge them.
      cmd: obverse stage flip ${key}
      deps:
        - data/fingerprints/code/flip
        - data/corpora/${item.corpus}.parquet
        - data/editors/${key}
        - data/generated/${item.diffusion}
      params:
        - device
        - precision
        - studies.editing.${key}
      outs:
        - data/scores/${key}

  evaluate_editing:
    foreach: ${studies.editing}
    do: *evaluate

  train:
    foreach: ${studies.files}
    do:
      desc: Train a model on a user's files, as `obverse train` does.
      cmd: obverse stage train ${key}
      deps:
        - data/fingerprints/code/train
        - data/fingerprints/files/${key}
      params:
        - device
        - precision
        - studies.files.${key}
      outs:
        - data/candidates/${key}
        - data/scores/${key}

  evaluate_files:
    foreach: ${studies.files}
    do: *evaluate

  report:
    desc: Write one HTML page about every study.
    cmd: obverse stage report
    deps:
      - data/fingerprints/code/report
      - data/fingerprints/studies
      - data/tables
    params:
      - preset
    outs:
      - data/report.html

  record:
    desc: Merge the tables into results/, and log to MLflow whatever is not there yet.
    cmd: obverse stage record
    always_changed: true
    deps:
      - data/tables
