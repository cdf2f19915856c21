# Shortcuts beyond film sentiment: the comparisons of docs/results.md.
run: [crisis, hateval, news, issues, emotions, intents, abuse, aspect, german, claims]

studies:
  comparisons:
    crisis:
      methods:
        - original
        - added
        - production_only
        - recommended
        - all_labelled
        - original/unshifted
        - recommended/unshifted
        - original/unshifted_85_15
        - recommended/unshifted_85_15
      k: [16, 32, 64, 128]
    hateval: {like: crisis, suite: hateval}
    news: {like: crisis, suite: news}
    issues: {like: crisis, suite: issues}
    emotions:
      like: crisis
      suite: emotions
      methods:
        - original
        - original/words
        - original/encoder+words
        - original/signed+encoder+words
        - recommended/ignore+encoder+words
      k: [1]  # it draws no pairs
    intents:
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
        - recommended/auto_pairs
        - recommended/clean_auto_pairs
    abuse:
      methods:
        - original
        - recommended
        - recommended/strength=0
        - recommended/strength=1
        - recommended/swap
        - recommended/both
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
        - original/reader
        - recommended/reader
        - recommended/both_kinds+reader
    german:
      like: abuse
      suite: german
      encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      methods: [original, recommended, recommended/strength=0, recommended/strength=1]
    claims:
      like: abuse
      suite: claims
      methods: [original, original/reader]
