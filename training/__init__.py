"""The scripts that rebuild models/."""
