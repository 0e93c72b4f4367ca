"""Where pickles of release 0.1 look for the drivers of a report or an alert."""

from .counts.comparison import Driver as Driver
