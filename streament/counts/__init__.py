"""The counts behind a Histogram or a Profile: how they are fed, read, merged and saved."""
