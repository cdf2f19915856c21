# Shortcuts beyond film sentiment: the four comparisons of docs/results.md.
run: [intents, abuse, aspect, german]

studies:
  comparisons:
    aspect:
      like: abuse
      suite: aspect
      methods:
        - original
        - recommended
        - recommended/strength=0
        - recommended/strength=1
        - recommended/same_label
        - recommended/both_kinds
    german:
      like: abuse
      suite: german
      encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      methods: [original, recommended, recommended/strength=0, recommended/strength=1]
