# The paper's headline encoder on the IMDb pairs alone: a quarter of the text of `paper`.
run: [imdb]
preset: paper
precision: float32

corpora:
  imdb: {keep_markup: true}

studies:
  offsets:
    imdb:
      data: {ood: false}
      encoders: [sentence-transformers/all-roberta-large-v1]
      methods:
        - original/n
        - paired
        - weighted
        - mean_offset
        - mean_offset_regression
        - random_offset
        - mean_id_offset
        - linear_regression
        - recommended
      both_grids: true
      geometry: true
