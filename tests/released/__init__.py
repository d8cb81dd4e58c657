"""What each release promised: its programs keep working, and its files open.

`program.py` uses release 0.1.0 as a user would, and `program_0_2.py` what 0.2.0 added. A release's
folder holds the files that it wrote and the results that it gave. A change that fails a test here
breaks a promise, so mend the change and leave those folders alone.
"""
