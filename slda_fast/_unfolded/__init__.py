"""Deep unfolding: inference as a network of layers, trained in mini-batches."""
