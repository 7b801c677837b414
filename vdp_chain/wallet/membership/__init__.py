"""Gets credentials from issuers, checks them, and keeps them current."""
