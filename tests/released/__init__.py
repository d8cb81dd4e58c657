"""What release 0.1.0 (commit 5c9f5b5) promised: its programs keep working, and its files open.

`program.py` uses the release as a user would. `0.1.0/` holds the files that the release wrote and
the results that it gave. A change that fails a test here breaks a promise, so mend the change and
leave this folder alone.
"""
