"""Plans and diagnostics in the forms that reviewers and CI read."""
