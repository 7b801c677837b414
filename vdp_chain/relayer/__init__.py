"""The party that pays the gas for holders, and takes a fee from the survey."""
