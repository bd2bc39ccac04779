"""Work on results: comparing, rescoring, thresholds, and keeping the runs in order."""
