"""The long form of the survival tests, and the load that they put on the firmware."""
