"""Semantic models, metrics and a time spine, for dbt's MetricFlow."""
