"""The dialog that trains a user voice."""
