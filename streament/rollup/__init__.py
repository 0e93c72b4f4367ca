"""Files and saved states as one profile, within the memory that is free."""
