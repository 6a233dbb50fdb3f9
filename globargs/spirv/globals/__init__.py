"""Turning globals into parameters, as the planner's plan says."""
