"""Scores of the signal features on public recordings, taken through the cogflow binary."""
