"""Reaches boards through the official SDK, and serves many of them as one MCP server.

server, http, stdio       the gateway's own clients, in either protocol era
terminal                  the same, for a person at the command line
fleet, names              many boards as one
upstream                  one board over time: its listings, outages and reconnection
link, transport           one connection to one board
"""
