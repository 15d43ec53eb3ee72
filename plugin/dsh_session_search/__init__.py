"""The reference session-search plugin for DeepSeek Harness."""
