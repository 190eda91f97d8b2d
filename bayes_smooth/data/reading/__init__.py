"""Files in. A format becomes a `Grid` of text; its possible readings are listed and weighed."""
