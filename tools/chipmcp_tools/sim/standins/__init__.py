"""Models of the ESP32 port's modules. They refuse what the real ones refuse."""
