"""Math functions of our own, for the passes that put them in place of a driver's."""
