"""Reaches boards through the official SDK, and serves many of them as one MCP server.

server, http, stdio       the gateway's own clients, in either protocol era
terminal                  the same, for a person at the command line
sessions, tasks           what is kept for a client of the older era
directory                 the four tools that stand for a large fleet
fleet, names              many boards as one
upstream                  one board over time: its listings, outages and reconnection
broker                    one broker over time: which boards are present there
link, transport, mqtt     one connection to one board
"""
