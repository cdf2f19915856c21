# The parts of the method `recommended`, each left out in turn, on development data alone.
run: [imdb, shortcut]

studies:
  offsets:
    imdb:
      data: {score_on: dev}
      methods: &methods
        - original
        - mean_offset
        - direction
        - recommended
        - recommended/strength=1
        - recommended/no_prior
        - recommended/no_rescaling
        - recommended/no_anchoring
        - recommended/validated_c
      k: [16]
    shortcut:
      data: {score_on: dev}
      methods: *methods
