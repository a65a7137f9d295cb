"""The parts of an exported graph: its inputs, its kernel and its outputs."""
