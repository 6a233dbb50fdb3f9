"""The records that every other part meets in: facts, plans, targets and the manifest."""
