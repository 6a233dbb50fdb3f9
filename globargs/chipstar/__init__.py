"""chipStar's dialect: reading what its passes write, and writing what its runtime expects."""
