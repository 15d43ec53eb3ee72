"""Boots the real dsh with a probe in it, and carries calls to and from that probe."""
