"""Studies that compare ways to train on one data set, through the code of `obverse train`."""
