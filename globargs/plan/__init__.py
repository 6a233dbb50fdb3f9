"""The planner. It is pure, knows no format, and alone decides what converts and where it goes."""
