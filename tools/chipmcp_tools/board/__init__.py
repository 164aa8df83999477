"""A board on a serial port: finding it, flashing it and deploying to it."""
