"""How time, memory and traffic grow with the corpus, the threads and the workers.

On one machine:
    threads CORPUS     a fit on more threads, and beside a busy core
    documents CORPUS   an iteration over ten times the documents
    million            the time and memory of a fit to a million documents of counts
    stream-memory      the peak memory of `fit --stream` and `predict`, as the file grows
    stream-themes      ThemeModel from a large file, beside the word SVM
    stream-bytes       what that fit writes to temporary files

On a Dask cluster, which is on 127.0.0.1:
    cluster CORPUS     a fit to counts on two workers, with and without a killed one
    agreement FOLDER   ThemeModel's fits in memory, streamed and on workers, on real texts
    workers            ThemeModel on one worker process and on two
    averaging          its accuracy on 64 workers, beside the stream's
    traffic            the bytes that an iteration over counts sends
    theme-traffic      the bytes that ThemeModel's fit sends

bench/corpora.py describes CORPUS, and bench/texts.py FOLDER. The other commands make their data.
Use an idle machine: the system counts the bytes of every program on its network.
"""
