"""The checks of a subject that is sessionPersistence."""
