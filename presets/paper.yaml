# De Raedt et al. (2022) in full: markup kept, every method, both grids, six encoders.
# It takes hours on a CPU. `--encoder NAME` runs one encoder.
run: [imdb]
precision: float32

corpora:
  imdb: {source: imdb_paper, keep_markup: true}

studies:
  offsets:
    imdb:
      data: {extras: [reviews, wang_culotta]}
      encoders:
        - sentence-transformers/all-distilroberta-v1
        - sentence-transformers/all-mpnet-base-v2
        - sentence-transformers/all-roberta-large-v1
        - princeton-nlp/unsup-simcse-bert-base-uncased
        - princeton-nlp/unsup-simcse-bert-large-uncased
        - princeton-nlp/unsup-simcse-roberta-large
      methods:
        - original
        - original/n
        - original/24k
        - paired
        - weighted
        - wang_culotta_predicted
        - wang_culotta_annotated
        - wang_culotta_all
        - mean_offset
        - mean_offset/manual
        - mean_offset_regression
        - random_offset
        - mean_id_offset
        - linear_regression
        - recommended
      both_grids: true
      geometry: true
