"""Speed targets, each a ratio of two times taken in the same run."""
