"""DCA's sentence classifiers: an LSTM, and BERT."""
