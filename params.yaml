# Every setting of the pipeline. docs/pipeline.md explains each; presets/ holds overlays.
preset: default

device: auto  # auto, cpu, cuda or mps
precision: auto  # of the encoders: auto, float32, bfloat16 or int16

corpora:
  imdb: {source: imdb, keep_markup: false}
  sst2: {source: sst2, keep_markup: false}

solver:
  folds: 4
  free: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]  # values of C
  strong: [0.001, 0.01, 0.1, 1.0]

studies:
  offsets:
    imdb:
      data: {corpus: imdb, design: benchmark, score_on: test, ood: true, extras: [], pair_pool: null}
      encoders: [intfloat/e5-small-v2]
      max_tokens: null  # each encoder's own limit
      methods: [original, paired, weighted, mean_offset, recommended, all_pairs]
      k: [16, 32, 64, 128]
      seeds: 50
      both_grids: false
      geometry: false
    shortcut:
      data: {corpus: imdb, design: shortcut, score_on: test, ood: false, extras: [], pair_pool: null}
      encoders: [intfloat/e5-small-v2]
      max_tokens: null
      methods: [original, added, mean_offset, direction, recommended]
      k: [16]
      seeds: 50
      both_grids: false
      geometry: false

  diffusion:
    sst2:
      corpus: sst2
      lexicon: wordnet
      max_words: 50
      seeds: 2
      generator:
        embedding_size: 128
        width: 128
        heads: 4
        layers: 2
        feedforward: 256
        steps: 2000
        epochs: 5
        batch_size: 64
        learning_rate: 0.002
        embedding_learning_rate: 0.05
        # Departures from the paper, which has false, true, 0.0 and 1.0. See docs/methods.md.
        aligned: true
        learn_embeddings: false
        late_share: 0.8
        swap_weight: 2.0
        late_steps: 30
      sampling_steps: 5
      predictor:
        size: 300
        epochs: 4
        batch_size: 32
        learning_rate: 0.001
      threshold: 0.8  # μ of the dual rule

  files: {}
