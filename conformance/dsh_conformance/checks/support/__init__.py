"""What several areas' checks share."""
