# Xin et al. (2024) on SST-2, with the LSTMs, the substitution network and RCDA at the paper's own
# sizes and schedules. The denoiser is what fits into the rest. docs/dca.md lists what still differs.
run: [sst2]

studies:
  diffusion:
    sst2:
      seeds: 2
      seeds_at_once: 2
      methods: [original, rcda, dca]
      predictor: {size: 300, epochs: 80, batch_size: 16, rcda_embeddings: true}
      substitution:
        size: 300
        epochs: 40
        batch_size: 16
        learning_rate: 0.001
        reward: {epochs: 60, batch_size: 8, learning_rate: 0.001, samples: 32, alpha_after: 35}
      generator:
        embedding_size: 300
        width: 256
        heads: 4
        layers: 4
        feedforward: 1024
        epochs: 40
        learning_rate: 0.001
        snap_to: candidates
      joint: {epochs: 4, share: 0.5, batch_size: 16, learning_rate: 0.0002, samples: 32}
      sampling_steps: 10
      copies: 4
      thresholds: [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
      judge:
        classifier: distilbert/distilbert-base-uncased-finetuned-sst-2-english
        classifier_rows: 872
        language_model: openai-community/gpt2
        language_model_rows: 200
