"""One module a verb, with the helpers of each beside it."""
