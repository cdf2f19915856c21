# The `cpu` preset's SST-2 generator with BERT-base predictors, of which three layers are tuned.
base: cpu
run: [sst2]
preset: cpu

studies:
  diffusion:
    sst2:
      seeds: 1
      methods: [original, dca]
      encoders: [google-bert/bert-base-uncased]
      copies: 1
      thresholds: [0.52, 0.6, 0.7, 0.8, 0.9, 1.0]
      margins: []
      judge: {classifier: null, language_model: null}
