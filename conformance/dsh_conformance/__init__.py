"""A release gate for DeepSeek Harness session-search plugins and backends."""

__version__ = "0.2.0"
