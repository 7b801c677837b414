"""Lists what programs may rely on, so that a change to it shows in the diff of the snapshot."""
