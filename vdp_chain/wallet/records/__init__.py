"""What a wallet stores, and how it keeps that true across copies and deployments."""
