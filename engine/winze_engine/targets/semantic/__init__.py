"""What Cube and MetricFlow share: metrics as tools that only filter, group and aggregate need."""
