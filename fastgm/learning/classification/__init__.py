"""What a classifier adds to the mixtures: further evidence, and the weighing of it."""
