"""A small IR for passes. Only the functions that a pass asks for are decoded."""
