"""Pure statistical functions: arrays in, small result records out."""
