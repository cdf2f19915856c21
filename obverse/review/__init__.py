"""The page of `obverse review`.

The files in the review's folder own the user's decisions. The server derives everything else from
them and from the user's own files, in stages. A tab owns only what is half typed, and the ids of
its own actions.
"""
