# Every setting of the pipeline. docs/pipeline.md explains each; presets/ holds overlays.
preset: default

device: auto  # auto, cpu, cuda or mps
precision: auto  # of the encoders: auto, float32, bfloat16, int16 or int8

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
      methods: [original, paired, weighted, mean_offset, recommended, recommended/strength=1, all_pairs]
      k: [16, 32, 64, 128]
      seeds: 50
      both_grids: false
      geometry: false
    shortcut:
      data: {corpus: imdb, design: shortcut, score_on: test, ood: false, extras: [], pair_pool: null}
      encoders: [intfloat/e5-small-v2]
      max_tokens: null
      methods: [original, added, mean_offset, direction, recommended, recommended/strength=1]
      k: [16]
      seeds: 50
      both_grids: false
      geometry: false

  comparisons:  # presets/suite.yaml has more
    intents:
      suite: intents
      score_on: test
      encoder: intfloat/e5-small-v2
      methods:
        - original
        - never_signed
        - recommended
        - recommended/strength=0
        - recommended/strength=1
        - recommended/clean
        - recommended/same_label
        - recommended/ignore
        - by_hand
      k: [16]
      seeds: 10
    abuse:
      suite: abuse
      score_on: test
      encoder: intfloat/e5-small-v2
      methods: [original, recommended, recommended/strength=0, recommended/strength=1, recommended/swap]
      k: [16]
      seeds: 10
    crisis:
      suite: crisis
      score_on: test
      encoder: intfloat/e5-small-v2
      methods: [original, added, production_only, recommended, all_labelled]
      k: [64]
      seeds: 10

  diffusion:
    sst2:
      corpus: sst2
      lexicon: wordnet
      max_words: 50
      seeds: 2
      methods: [original, dual]
      encoders: [lstm]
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
        # Departures from the paper, which has false, true, 0.0 and 1.0. See docs/dca.md.
        aligned: true
        learn_embeddings: false
        late_share: 0.8
        swap_weight: 2.0
        late_steps: 30
        snap_to: vocabulary  # or candidates
      sampling_steps: 5
      copies: 1  # samples of each training sentence; the epochs take them in turn
      predictor: {size: 300, epochs: 4, batch_size: 32, learning_rate: 0.001}  # the LSTM
      threshold: 0.8  # μ of the dual rule
      thresholds: []  # a sweep of μ
      margins: []  # a sweep of ε, on the first seed
      judge:
        classifier: null
        classifier_rows: 400
        language_model: null
        language_model_rows: 50
        neutral_words: [movie, film, story, plot, script, cinema, director, performance, comedy]
      # Only the methods and encoders that use them read the sections below.
      bert:
        epochs: 1
        batch_size: 32
        learning_rate: 0.0001
        frozen_layers: 9
        decay: true
        threshold: 0.52
      substitution:
        size: 32
        epochs: 1
        batch_size: 64
        learning_rate: 0.01
        reward: {epochs: 3, batch_size: 64, learning_rate: 0.02, samples: 8, alpha_after: 2}
      joint:
        epochs: 1
        share: 0.5  # of the batches, in each epoch
        batch_size: 32
        learning_rate: 0.001
        samples: 4
        sampling_steps: 3
        reward_weight: 100.0
        triplet_weight: 1.0
        margin: 1.0
      augmenters:
        translated_rows: 500  # null for all
        translators: [google/flan-t5-base, google/flan-t5-base]
        prompts: ["translate English to German: ", "translate German to English: "]
        resampled_rows: 2000
        masked_model: distilbert/distilbert-base-uncased
        label_words: [terrible, great]
        context_encoder: intfloat/e5-small-v2
        context_similarity: 0.95
      adversaries:
        vat_norm: 0.2
        lexical: {size: 32, learning_rate: 0.001, warm_up_steps: 150}
        katg: {size: 32, priors: 3, mix: 0.03, learning_rate: 0.001}
      editor:
        encoder: intfloat/e5-small-v2
        masked_model: distilbert/distilroberta-base
        train_rows: 2000  # null for all
        rounds: 1
        samples: 1

  editing: {}  # see presets/editor.yaml

  files: {}
