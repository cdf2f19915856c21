# The gain from the encoder beside the gain from the method. The first encoder is the baseline.
run: [imdb]

studies:
  offsets:
    imdb:
      encoders:
        - sentence-transformers/all-distilroberta-v1
        - intfloat/e5-small-v2
        - intfloat/e5-base-v2
      methods: [original, mean_offset, recommended, all_pairs]
