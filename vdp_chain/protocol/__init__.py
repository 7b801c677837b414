"""What the parties exchange: schemas, credentials, questions, surveys and responses."""
